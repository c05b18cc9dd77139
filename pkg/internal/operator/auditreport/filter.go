package auditreport

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"time"

	"warehouse-mcp/pkg/internal/policy"
)

// names is the values of one flag. It notes which of them the log has, so that a typing mistake does not pass for "nobody".
type names struct {
	flag        string
	ignoresCase bool
	values      []name
}

type name struct {
	text   []byte
	isSeen bool
	// otherCase is a name in the log that differs only in letter case.
	otherCase string
}

func newNames(flag string, values []string, ignoresCase bool) (*names, error) {
	n := &names{flag: flag, ignoresCase: ignoresCase}
	for _, value := range values {
		if value = strings.TrimSpace(value); value == "" {
			return nil, fmt.Errorf("%s is empty", flag)
		}
		n.values = append(n.values, name{text: []byte(value)})
	}
	return n, nil
}

func (n *names) isSet() bool { return len(n.values) > 0 }

// allows is true of any text if the flag was not given.
func (n *names) allows(text []byte) bool {
	allowed := !n.isSet()
	for i := range n.values {
		switch value := &n.values[i]; {
		case !bytes.EqualFold(value.text, text):
		case n.ignoresCase || bytes.Equal(value.text, text):
			value.isSeen, allowed = true, true
		case value.otherCase == "":
			value.otherCase = string(text)
		}
	}
	return allowed
}

func (n *names) allowsAny(texts [][]byte) bool {
	allowed := !n.isSet()
	for i := 0; i < len(texts) && n.isSet(); i++ {
		allowed = n.allows(texts[i]) || allowed
	}
	return allowed
}

func (n *names) warnings() (w warnings) {
	for _, value := range n.values {
		switch {
		case value.otherCase != "":
			w = append(w, fmt.Sprintf("%s %q does not match %q, since letter case counts in this name", n.flag, value.text, value.otherCase))
		case !value.isSeen:
			w = append(w, fmt.Sprintf("%s %q is in no call of these files; check its spelling", n.flag, value.text))
		}
	}
	return w
}

// filter picks calls, and counts those that it cannot judge.
type filter struct {
	since, until                   time.Time
	denied                         bool
	keys, roles, datasets, columns *names
	// columnDatasets holds the dataset of each of columns.
	columnDatasets *names
	// lookups tells of each pseudonym whether it is that of the value as typed.
	lookups   map[string]bool
	sawLookup bool

	unknownColumns, unknownRequests, onlyMasked, otherSpellings int
}

func newFilter(q Question) (_ *filter, err error) {
	f := &filter{denied: q.Denied, lookups: map[string]bool{}, columnDatasets: &names{ignoresCase: true}}
	if f.since, f.until, err = q.period(); err != nil {
		return nil, err
	}
	// A configuration may have both "ops" and "Ops" as keys or roles. SQL reaches datasets and columns in any letter case.
	if f.keys, err = newNames("--key", q.Keys, false); err != nil {
		return nil, err
	}
	if f.roles, err = newNames("--role", q.Roles, false); err != nil {
		return nil, err
	}
	if f.datasets, err = newNames("--dataset", q.Datasets, true); err != nil {
		return nil, err
	}
	if f.columns, err = newNames("--column", q.Columns, true); err != nil {
		return nil, err
	}
	for _, column := range f.columns.values {
		dataset := datasetOf(column.text)
		if len(dataset) == 0 || len(dataset)+len(".") >= len(column.text) {
			return nil, fmt.Errorf("--column is %q; give DATASET.COLUMN", column.text)
		}
		f.columnDatasets.values = append(f.columnDatasets.values, name{text: dataset})
	}
	for _, value := range q.Lookups {
		pseudonyms, err := q.pseudonyms(value)
		if err != nil {
			return nil, err
		}
		for i, pseudonym := range pseudonyms {
			f.lookups[pseudonym] = f.lookups[pseudonym] || i == 0
		}
	}
	return f, nil
}

// datasetOf relies on a dataset's name having no dot. A column's may.
func datasetOf(column []byte) []byte {
	dataset, _, _ := bytes.Cut(column, []byte("."))
	return dataset
}

func (f *filter) matches(c *call) bool {
	// No test is cut short, since each notes the names that it sees.
	byKey, byRole, byDataset := f.keys.allows(c.key), f.roles.allows(c.role), f.datasets.allowsAny(c.datasets)
	readRaw, readMasked := f.columns.allowsAny(c.columns), f.columns.allowsAny(c.maskedColumns)
	byLookup, inOtherSpelling := f.matchesLookup(c)
	switch {
	case !byKey || !byRole || !byLookup || f.denied && !c.isDenied || c.time.Before(f.since) || !c.time.Before(f.until):
	case !byDataset:
		if !c.hasColumns && c.isDenied && len(c.datasets) == 0 {
			f.unknownRequests++
		}
	case readRaw:
		if inOtherSpelling {
			f.otherSpellings++
		}
		return true
	case readMasked:
		f.onlyMasked++
	case !c.hasColumns && f.columnDatasets.allowsAny(c.datasets):
		f.unknownColumns++
	}
	return false
}

func (f *filter) matchesLookup(c *call) (matches, inOtherSpelling bool) {
	if len(f.lookups) == 0 {
		return true, false
	}
	var asTyped bool
	for _, pseudonym := range c.lookups {
		isAsTyped, found := f.lookups[string(pseudonym)]
		matches, asTyped = matches || found, asTyped || isAsTyped
	}
	f.sawLookup = f.sawLookup || matches
	return matches, matches && !asTyped
}

func (f *filter) warnings() warnings {
	w := slices.Concat(f.keys.warnings(), f.roles.warnings(), f.datasets.warnings())
	if f.unknownColumns == 0 {
		w = append(w, f.columns.warnings()...)
	}
	if len(f.lookups) > 0 && !f.sawLookup {
		w = append(w, "--lookup is in no call of these files; text must match byte for byte, and "+policy.SaltVariable+" must be the gateway's")
	}
	w.count(f.otherSpellings, "call", "matched --lookup as a number, date or UUID, in another spelling")
	w.count(f.onlyMasked, "call", "read the column only masked, which --column does not count")
	w.count(f.unknownColumns, "call", "on the column's dataset could not be judged, coming from a release that recorded no columns; "+
		"use --dataset to count all calls on it")
	w.count(f.unknownRequests, "refusal", "could not be judged, coming from a release that did not record the datasets asked for")
	return w
}
