package postgres

// runners hands tasks to goroutines that have finished their last. A new goroutine for each
// query would grow its stack again, which cost a twentieth of the gateway's time in a key lookup.
type runners struct {
	// idle is unbuffered. A nil task ends the goroutine that takes it, and closed ends them all.
	idle   chan func()
	closed <-chan struct{}
}

// run is the go statement.
func (r runners) run(task func()) {
	if !r.offer(task) {
		go r.serve(task)
	}
}

func (r runners) serve(task func()) {
	for task != nil {
		task()
		select {
		case task = <-r.idle:
		case <-r.closed:
			return
		}
	}
}

func (r runners) offer(task func()) (taken bool) {
	select {
	case r.idle <- task:
		return true
	default:
		return false
	}
}

// endIdle ends the goroutines that have no task.
func (r runners) endIdle() {
	for r.offer(nil) {
	}
}
