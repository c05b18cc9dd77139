package embedded

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// mirrorCatalog holds the views that do not work in fileCatalog. A view outside
// the main schema finds a bare name of the main schema only through the
// session's search path, on which the file must never be. So such a view is
// made again here, in a schema that also holds the main schema's names.
const mirrorCatalog = "_gw_views"

// mirror fills mirrorCatalog, once and only for a file that needs it. Every
// relation is there, so that a path stays good when the file is replaced.
func (e *Engine) mirror(ctx context.Context) error {
	if e.mirrored {
		return nil
	}
	s, err := e.connect(ctx)
	if err != nil {
		return err
	}
	defer s.close()
	c, err := e.readCatalog(s)
	if err != nil {
		return err
	}
	relations := maps.Clone(c.relations)
	maps.DeleteFunc(relations, func(_ relationKey, r relation) bool { return r.catalog != fileCatalog })
	m := mirroring{session: s, relations: relations, viewSchemas: map[string]bool{}, needsMirror: map[relation]bool{}}
	var pending []relation
	for _, r := range relations {
		if err := s.exec("CREATE SCHEMA IF NOT EXISTS " + quote(mirrorCatalog, r.schema)); err != nil {
			return err
		}
		if r.view {
			_, err := s.tableIn(fileCatalog, r)
			m.viewSchemas[r.schema], m.needsMirror[r] = true, err != nil
		}
		pending = append(pending, r)
	}
	if err := cmp.Or(ctx.Err(), s.exec("USE "+mirrorCatalog)); err != nil {
		return err
	}
	// A view can be made only after those that it reads. What is left when a
	// round makes nothing is broken in the file too.
	for before := 0; len(pending) != before && ctx.Err() == nil; {
		before = len(pending)
		pending = slices.DeleteFunc(pending, func(r relation) bool { return m.add(r) == nil })
	}
	e.mirrored = ctx.Err() == nil
	return ctx.Err()
}

type mirroring struct {
	session     *session
	relations   map[relationKey]relation
	viewSchemas map[string]bool
	// needsMirror marks the views that do not work in fileCatalog.
	needsMirror map[relation]bool
}

func (m mirroring) add(r relation) error {
	mirrored := r.path(mirrorCatalog)
	var err error
	if m.needsMirror[r] {
		err = m.session.exec(strings.Replace(r.sql, "CREATE VIEW", "CREATE OR REPLACE VIEW", 1))
	} else {
		err = m.alias(mirrored, r.path(fileCatalog))
	}
	if err != nil || r.schema != defaultSchema {
		return err
	}
	for schemaName := range m.viewSchemas {
		if _, taken := m.relations[keyOf(fileCatalog, schemaName, r.name)]; taken {
			continue
		}
		if err := m.alias([]string{mirrorCatalog, schemaName, r.name}, mirrored); err != nil {
			return err
		}
	}
	return nil
}

func (m mirroring) alias(name, target []string) error {
	return m.session.exec(fmt.Sprintf("CREATE VIEW IF NOT EXISTS %s AS FROM %s", quote(name...), quote(target...)))
}
