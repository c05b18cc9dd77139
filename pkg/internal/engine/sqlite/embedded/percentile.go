package embedded

import (
	"errors"
	"math"
	"slices"
)

// maxSamples bounds the values that a query's percentiles hold at once, since
// the engine's heap limit does not count them.
const maxSamples = 4 << 20

var (
	errFraction       = errors.New("a percentile needs one position for all rows: 0 to 100 for percentile, else 0 to 1")
	errSample         = errors.New("a percentile or median needs finite numbers")
	errTooManySamples = errors.New("a percentile or median has too many values; filter or group first")
)

func (e *Engine) addPercentiles() error {
	add := func(name string, whole float64, discrete bool) error {
		return e.conn.RegisterAggregator(name, func() *percentile {
			return &percentile{held: &e.samples, whole: whole, discrete: discrete}
		}, true)
	}
	return errors.Join(add("percentile", 100, false), add("percentile_cont", 1, false), add("percentile_disc", 1, true),
		e.conn.RegisterAggregator("median", func() *median { return &median{percentile{held: &e.samples, whole: 1}} }, true))
}

// percentile is the state of one group. The driver calls Step and Done.
type percentile struct {
	held *int
	// whole is the position of the largest value.
	whole    float64
	discrete bool

	fraction float64
	values   []float64
}

func (p *percentile) Step(value, position any) error {
	fraction, ok := floatOf(position)
	fraction /= p.whole
	if !ok || fraction < 0 || fraction > 1 || len(p.values) > 0 && fraction != p.fraction {
		return errFraction
	}
	p.fraction = fraction
	if data, ok := value.([]byte); ok && data == nil {
		return nil
	}
	_, isText := value.(string)
	x, ok := floatOf(value)
	switch {
	case isText || !ok || math.IsInf(x, 0):
		return errSample
	case *p.held == maxSamples:
		return errTooManySamples
	}
	*p.held++
	p.values = append(p.values, x)
	return nil
}

func (p *percentile) Done() any {
	if len(p.values) == 0 {
		return nil
	}
	*p.held -= len(p.values)
	slices.Sort(p.values)
	place, between := math.Modf(p.fraction * float64(len(p.values)-1))
	below := p.values[int(place)]
	if p.discrete || between == 0 {
		return below
	}
	return below + (p.values[int(place)+1]-below)*between
}

type median struct{ percentile }

func (m *median) Step(value any) error { return m.percentile.Step(value, 0.5) }
