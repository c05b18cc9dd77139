package demo

import (
	"strconv"
	"time"
)

func editsTable(edits []edit) Table {
	t := Table{Name: "edits", Columns: []Column{
		{Name: "event_id", Type: "BIGINT"},
		{Name: "event_time", Type: "TIMESTAMP"},
		{Name: "event_type", Type: "TEXT"},
		{Name: "wiki", Type: "TEXT"},
		{Name: "namespace", Type: "INTEGER"},
		{Name: "title", Type: "TEXT"},
		{Name: "editor", Type: "TEXT"},
		{Name: "is_bot", Type: "BOOLEAN"},
		{Name: "is_minor", Type: "BOOLEAN"},
		{Name: "length_delta", Type: "INTEGER"},
		{Name: "comment", Type: "TEXT", Nullable: true},
	}}
	for i, e := range edits {
		eventType := "edit"
		if e.isNew {
			eventType = "new"
		}
		t.Rows = append(t.Rows, []string{
			strconv.Itoa(i + 1), e.at.Format(time.DateTime), eventType, e.wiki, strconv.Itoa(e.namespace),
			e.title, e.editor, strconv.FormatBool(e.isBot), strconv.FormatBool(e.isMinor),
			strconv.Itoa(e.lengthDelta), e.comment,
		})
	}
	return t
}

// minutesTable counts edits, which are in order of time.
func minutesTable(edits []edit) Table {
	type bucket struct {
		minute time.Time
		wiki   string
	}
	var order []bucket
	all, bots := map[bucket]int{}, map[bucket]int{}
	for _, e := range edits {
		b := bucket{e.at.Truncate(time.Minute), e.wiki}
		all[b]++
		if all[b] == 1 {
			order = append(order, b)
		}
		if e.isBot {
			bots[b]++
		}
	}
	t := Table{Name: "edits_per_minute", Columns: []Column{
		{Name: "minute_start", Type: "TIMESTAMP"},
		{Name: "wiki", Type: "TEXT"},
		{Name: "edit_count", Type: "INTEGER"},
		{Name: "bot_edit_count", Type: "INTEGER"},
	}}
	for _, b := range order {
		t.Rows = append(t.Rows, []string{b.minute.Format(time.DateTime), b.wiki, strconv.Itoa(all[b]), strconv.Itoa(bots[b])})
	}
	return t
}

// sessionsTable groups edits, which are in order of time.
func sessionsTable(edits []edit) Table {
	type session struct {
		editor     string
		start, end time.Time
		edits      int
	}
	var sessions []*session
	latest := map[string]*session{}
	for _, e := range edits {
		s := latest[e.editor]
		if s == nil || e.at.Sub(s.end) > sessionGap {
			s = &session{editor: e.editor, start: e.at}
			latest[e.editor], sessions = s, append(sessions, s)
		}
		s.end = e.at
		s.edits++
	}
	t := Table{Name: "editor_sessions", Columns: []Column{
		{Name: "session_id", Type: "BIGINT"},
		{Name: "editor", Type: "TEXT"},
		{Name: "started_at", Type: "TIMESTAMP"},
		{Name: "ended_at", Type: "TIMESTAMP"},
		{Name: "duration_s", Type: "INTEGER"},
		{Name: "edit_count", Type: "INTEGER"},
	}}
	for i, s := range sessions {
		t.Rows = append(t.Rows, []string{
			strconv.Itoa(i + 1), s.editor, s.start.Format(time.DateTime), s.end.Format(time.DateTime),
			strconv.Itoa(int(s.end.Sub(s.start) / time.Second)), strconv.Itoa(s.edits),
		})
	}
	return t
}
