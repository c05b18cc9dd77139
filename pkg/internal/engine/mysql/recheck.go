package mysql

import (
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// holdTables locks tables against change, and then fails with TablesChanged unless each is Compatible with what it was.
// Since the check comes first, neither a row nor an error can come from a table that the policy was not checked against.
func (b *Backend) holdTables(c *conn, tables []*schema.Table) error {
	if len(tables) == 0 {
		return c.endLease()
	}
	if c.lease.covers(tables, time.Now()) {
		return nil
	}
	if err := c.beginLease(); err != nil {
		return err
	}
	if err := c.exec(lockSQL(tables)); err != nil {
		return asChange(err)
	}
	for _, table := range tables {
		if err := b.checkTable(c, table); err != nil {
			return err
		}
	}
	c.lease.tables = slices.Clone(tables)
	return nil
}

// blameTables gives TablesChanged for a query that failed because its tables can no longer be read. Their locks do not hold off a REVOKE.
func (b *Backend) blameTables(c *conn, tables []*schema.Table, err error) error {
	if !slices.Contains(unreadableNumbers, numberOf(err)) || c.endLease() != nil {
		return err
	}
	if changed, ok := errors.AsType[*engine.Failure](b.holdTables(c, tables)); ok {
		return changed
	}
	return err
}

// lockSQL opens the tables, and all beneath a view, and reads none. LOCK TABLES would need a privilege of its own.
func lockSQL(tables []*schema.Table) string {
	var sql strings.Builder
	sql.WriteString("SELECT 1 FROM DUAL WHERE FALSE")
	for _, table := range tables {
		sql.WriteString(" AND EXISTS (SELECT 1 FROM " + quotePath(table.Path...) + " WHERE FALSE)")
	}
	return sql.String()
}

// asChange gives TablesChanged for the error of a table that is gone, broken or no longer the login's to read.
func asChange(err error) error {
	if !slices.Contains(unreadableNumbers, numberOf(err)) {
		return err
	}
	changed := engine.TablesChanged()
	changed.Engine = engineText(err)
	return changed
}

func (b *Backend) checkTable(c *conn, then *schema.Table) error {
	name := tableName{then.Path[0], then.Path[1]}
	known, err := b.fingerprints.current(c, name)
	if err == nil && known == nil {
		known, err = b.fingerprints.renew(c, name)
	}
	if err == nil && !engine.Compatible(then, known) {
		// A new privilege on a column changes no fingerprint.
		if known, err = b.fingerprints.renew(c, name); err == nil && !engine.Compatible(then, known) {
			return engine.TablesChanged()
		}
	}
	return err
}

// fingerprintCache spares the check a look at information_schema, which costs ten times as much as SHOW CREATE TABLE.
type fingerprintCache struct{ byName sync.Map }

// fingerprint stands for table as long as the answers to probes have that digest.
type fingerprint struct {
	table  *schema.Table
	probes []string
	digest [sha256.Size]byte
}

// current gives the table as it was last looked up, or nil if it may have changed since.
func (f *fingerprintCache) current(c *conn, name tableName) (*schema.Table, error) {
	cached, found := f.byName.Load(name)
	if !found {
		return nil, nil
	}
	known := cached.(*fingerprint)
	digest, err := digestOf(c, known.probes)
	if err == nil && digest == known.digest {
		return known.table, nil
	}
	return nil, unlessUnreadable(err)
}

// renew looks a table up. It must be locked, so that its description and its fingerprint are of one version.
func (f *fingerprintCache) renew(c *conn, name tableName) (*schema.Table, error) {
	f.byName.Delete(name)
	reading := newCatalog(c)
	if err := reading.load([]tableName{name}); err != nil {
		return nil, err
	}
	e := reading.entries[name]
	if e == nil {
		return nil, engine.TablesChanged()
	}
	if err := reading.derive(e); err != nil {
		return nil, err
	}
	probes := reading.probesOf(e, map[tableName]bool{})
	digest, err := digestOf(c, probes)
	if err == nil {
		f.byName.Store(name, &fingerprint{&e.Table, probes, digest})
	}
	// A login that may read only some of a table's columns may not see its CREATE TABLE, and so has no fingerprint.
	return &e.Table, unlessUnreadable(err)
}

func unlessUnreadable(err error) error {
	if slices.Contains(unreadableNumbers, numberOf(err)) {
		return nil
	}
	return err
}

// probesOf lists statements whose answers hold all that an entry's table rests on.
func (c *catalog) probesOf(e *entry, seen map[tableName]bool) (probes []string) {
	if e == nil || seen[e.name] {
		return nil
	}
	seen[e.name] = true
	if e.isView { // the types of its columns follow those of its tables
		probes = append(probes, "SHOW FULL COLUMNS FROM "+e.name.quoted())
	}
	if !e.isView || e.definition != "" {
		probes = append(probes, "SHOW CREATE TABLE "+e.name.quoted())
	}
	for _, source := range e.sources {
		probes = append(probes, c.probesOf(c.entries[source], seen)...)
	}
	return probes
}

// nextID is the one part of a CREATE TABLE that changes with the rows.
var nextID = regexp.MustCompile(`^(\n\) ENGINE=\w+) AUTO_INCREMENT=\d+`)

func digestOf(c *conn, probes []string) (digest [sha256.Size]byte, err error) {
	var answers []byte
	for _, probe := range probes {
		err := c.each(probe, func(row []string) {
			for _, text := range row {
				if options := strings.LastIndex(text, "\n) ENGINE="); options >= 0 {
					text = text[:options] + nextID.ReplaceAllString(text[options:], "$1")
				}
				answers = append(binary.AppendUvarint(answers, uint64(len(text))), text...)
			}
		})
		if err != nil {
			return digest, err
		}
	}
	return sha256.Sum256(answers), nil
}
