package demo

import (
	"strconv"
	"time"
)

func editsTable(edits []edit) table {
	t := table{name: "edits", columns: []column{
		{"event_id", "BIGINT NOT NULL"},
		{"event_time", "TIMESTAMP NOT NULL"},
		{"event_type", "TEXT NOT NULL"},
		{"wiki", "TEXT NOT NULL"},
		{"namespace", "INTEGER NOT NULL"},
		{"title", "TEXT NOT NULL"},
		{"editor", "TEXT NOT NULL"},
		{"is_bot", "BOOLEAN NOT NULL"},
		{"is_minor", "BOOLEAN NOT NULL"},
		{"length_delta", "INTEGER NOT NULL"},
		{"comment", "TEXT"},
	}}
	for i, e := range edits {
		eventType := "edit"
		if e.isNew {
			eventType = "new"
		}
		t.rows = append(t.rows, []string{
			strconv.Itoa(i + 1), e.at.Format(time.DateTime), eventType, e.wiki, strconv.Itoa(e.namespace),
			e.title, e.editor, strconv.FormatBool(e.isBot), strconv.FormatBool(e.isMinor),
			strconv.Itoa(e.lengthDelta), e.comment,
		})
	}
	return t
}

// minutesTable counts edits, which are in order of time.
func minutesTable(edits []edit) table {
	type bucket struct {
		minute time.Time
		wiki   string
	}
	var order []bucket
	all, bots := map[bucket]int{}, map[bucket]int{}
	for _, e := range edits {
		b := bucket{e.at.Truncate(time.Minute), e.wiki}
		if all[b]++; all[b] == 1 {
			order = append(order, b)
		}
		if e.isBot {
			bots[b]++
		}
	}
	t := table{name: "edits_per_minute", columns: []column{
		{"minute_start", "TIMESTAMP NOT NULL"},
		{"wiki", "TEXT NOT NULL"},
		{"edit_count", "INTEGER NOT NULL"},
		{"bot_edit_count", "INTEGER NOT NULL"},
	}}
	for _, b := range order {
		t.rows = append(t.rows, []string{b.minute.Format(time.DateTime), b.wiki, strconv.Itoa(all[b]), strconv.Itoa(bots[b])})
	}
	return t
}

// sessionsTable groups edits, which are in order of time.
func sessionsTable(edits []edit) table {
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
	t := table{name: "editor_sessions", columns: []column{
		{"session_id", "BIGINT NOT NULL"},
		{"editor", "TEXT NOT NULL"},
		{"started_at", "TIMESTAMP NOT NULL"},
		{"ended_at", "TIMESTAMP NOT NULL"},
		{"duration_s", "INTEGER NOT NULL"},
		{"edit_count", "INTEGER NOT NULL"},
	}}
	for i, s := range sessions {
		t.rows = append(t.rows, []string{
			strconv.Itoa(i + 1), s.editor, s.start.Format(time.DateTime), s.end.Format(time.DateTime),
			strconv.Itoa(int(s.end.Sub(s.start) / time.Second)), strconv.Itoa(s.edits),
		})
	}
	return t
}
