package audit

import (
	"os"
	"strconv"
	"time"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/jsonquote"
)

// maxNames bounds a list of names in one line.
const maxNames = 1000

// event is how each line begins.
type event struct {
	Event string `json:"event"`
	Time  string `json:"ts"`
}

func eventNow(name string) event { return event{name, time.Now().UTC().Format(timeLayout)} }

// note records an event without waiting. One that finds no room is counted.
func (l *Log) note(line fields) {
	if !l.sink.note(line) {
		l.count(subject{Event: "events_dropped"}, tally{time.Now(), 1})
	}
}

func startLine(process Process) fields {
	host, _ := os.Hostname() // empty if the system has none
	return encodeFields(struct {
		event
		Version      string `json:"version"`
		Host         string `json:"host"`
		ConfigSHA256 string `json:"config_sha256"`
		Keyed        bool   `json:"keyed"`
	}{eventNow("start"), process.Version, host, process.ConfigSHA256, process.Key.IsSecret()})
}

// reloadLine has flat lists, since a log store may refuse a field that is a list in one event and an object in another.
func reloadLine(configSHA256 string, changes config.Changes) fields {
	line := jsonquote.Append(append(encodeFields(eventNow("reload")), `,"config_sha256":`...), configSHA256)
	return appendNames(line, []nameList{
		{"keys_added", changes.Keys.Added}, {"keys_removed", changes.Keys.Removed}, {"keys_changed", changes.Keys.Changed},
		{"roles_added", changes.Roles.Added}, {"roles_removed", changes.Roles.Removed}, {"roles_changed", changes.Roles.Changed},
		{"datasets_added", changes.Datasets.Added}, {"datasets_removed", changes.Datasets.Removed},
		{"datasets_changed", changes.Datasets.Changed},
		{"queries_added", changes.Queries.Added}, {"queries_removed", changes.Queries.Removed}, {"queries_changed", changes.Queries.Changed},
	})
}

type nameList struct {
	field string
	names []string
}

// appendNames leaves out empty lists, and counts the names past maxNames.
func appendNames(line fields, lists []nameList) fields {
	more := 0
	for _, list := range lists {
		if n := len(list.names); n > 0 {
			line = jsonquote.AppendList(append(line, `,"`+list.field+`":`...), list.names[:min(n, maxNames)])
			more += max(n-maxNames, 0)
		}
	}
	if more > 0 {
		line = strconv.AppendInt(append(line, `,"more":`...), int64(more), 10)
	}
	return line
}

// KeysRevoked records keys that were restricted ahead of a reload, or in spite of a refused one.
func (l *Log) KeysRevoked(names []string) {
	l.note(appendNames(encodeFields(eventNow("keys_revoked")), []nameList{{"keys", names}}))
}

// DatasetOffline records that a dataset no longer fits its table. The cause is left out, since it may quote data.
func (l *Log) DatasetOffline(connection, dataset string) {
	l.noteDataset("dataset_offline", connection, dataset)
}

// DatasetOnline records that a dataset is back.
func (l *Log) DatasetOnline(connection, dataset string) {
	l.noteDataset("dataset_online", connection, dataset)
}

func (l *Log) noteDataset(name, connection, dataset string) {
	l.note(encodeFields(struct {
		event
		Connection string `json:"connection"`
		Dataset    string `json:"dataset"`
	}{eventNow(name), connection, dataset}))
}

// retract follows a line that got through after its call was refused for the wait.
// If it is lost, the log overstates what left, which is the safe side.
func (l *Log) retract(requestID string) {
	l.note(encodeFields(struct {
		event
		RequestID string `json:"request_id"`
	}{eventNow("withheld"), requestID}))
}
