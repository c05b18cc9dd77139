package policy

import (
	"encoding/binary"
	"strings"

	"warehouse-mcp/pkg/config"
)

// sharedGrants hands roles the same value for the same access, so that memory
// grows with the ways in which roles differ, and not with roles times columns.
type sharedGrants struct {
	protectionIDs map[Protection]uint64
	columns       map[columnsID]*visibleColumns
	grants        map[grantID]*Grant
	// declaredNames gives, for a name in lower case, each column or metric that has it. A dataset's own name has no column.
	declaredNames map[string][]columnID
}

// visibleColumns are the columns of a dataset that a role can see.
type visibleColumns struct {
	columns     []*config.Column
	protections map[string]Protection
}

type columnsID struct{ dataset, protections string }

// grantID has each field of a Grant that its dataset and its columns do not decide.
type grantID struct {
	visible                         *visibleColumns
	filtered, cleared               bool
	timeColumn, metrics, references string
}

func newSharedGrants(datasets []config.Dataset) *sharedGrants {
	s := &sharedGrants{
		protectionIDs: map[Protection]uint64{}, columns: map[columnsID]*visibleColumns{}, grants: map[grantID]*Grant{},
		declaredNames: map[string][]columnID{},
	}
	declare := func(name string, id columnID) {
		s.declaredNames[strings.ToLower(name)] = append(s.declaredNames[strings.ToLower(name)], id)
	}
	for _, d := range datasets {
		declare(d.Name, columnID{dataset: d.Name})
		for _, column := range d.Columns {
			declare(column.Name, columnID{d.Name, column.Name})
		}
		for _, metric := range d.Metrics {
			declare(metric.Name, columnID{d.Name, metric.Name})
		}
	}
	return s
}

func (s *sharedGrants) visibleColumns(d *dataset, role *config.Role) *visibleColumns {
	var ids []byte
	for i := range d.Columns {
		protection := d.protection(role, &d.Columns[i])
		id, known := s.protectionIDs[protection]
		if !known {
			id = uint64(len(s.protectionIDs))
			s.protectionIDs[protection] = id
		}
		ids = binary.AppendUvarint(ids, id)
	}
	id := columnsID{d.Name, string(ids)}
	if s.columns[id] == nil {
		s.columns[id] = newVisibleColumns(d, role)
	}
	return s.columns[id]
}

func newVisibleColumns(d *dataset, role *config.Role) *visibleColumns {
	v := &visibleColumns{protections: map[string]Protection{}}
	for i := range d.Columns {
		column := &d.Columns[i]
		if protection := d.protection(role, column); protection.Mask.isShown() {
			v.columns, v.protections[column.Name] = append(v.columns, column), protection
		}
	}
	return v
}

// grant returns the first grant that was the same as g.
func (s *sharedGrants) grant(g *Grant) *Grant {
	id := grantID{visible: g.visible, filtered: g.Filtered, cleared: g.Cleared, timeColumn: g.TimeColumn}
	for _, metric := range g.Metrics {
		id.metrics += metric.Name + "\x00"
	}
	for _, reference := range g.References {
		id.references += reference.Name + "\x00"
	}
	if s.grants[id] == nil {
		s.grants[id] = g
	}
	return s.grants[id]
}
