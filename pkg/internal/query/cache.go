package query

import (
	"context"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"weak"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/policy"
	"warehouse-mcp/pkg/internal/query/saved"
	"warehouse-mcp/pkg/internal/query/shape"
	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

const (
	cacheBytes, cacheBytesPerKey = 32 << 20, 8 << 20
	// maxCachedBytes bounds the SQL of one shape.
	maxCachedBytes = 256 << 10
	// eagerTokens is the size up to which a text's parameters are found at first sight. That takes a second compilation, which a
	// longer text gets only once its skeleton has come again.
	eagerTokens = 64
)

// shapes serves the whole process, over all connections and reloads.
var shapes = shape.NewStore[shapeKey, cacheEntry](cacheBytes, cacheBytesPerKey)

// shapeKey is all that decides what is compiled. It keeps no old configuration alive.
type shapeKey struct {
	// scope is a shapeScope's number.
	scope     uint64
	saved     weak.Pointer[saved.Plan]
	role      string
	byGateway bool
	options   rewriteOptions
	digest    shape.Digest
	// isSkeleton says which kind of digest that is.
	isSkeleton bool
}

// cacheEntry has, under a skeleton's digest, which literals are parameters, and under a shape's what was compiled.
type cacheEntry struct {
	parameters shape.Parameters
	compiled   *cachedSQL
}

// cachedSQL is a compiledSQL with holes for the shape's parameters.
type cachedSQL struct {
	verdict
	// templates are of the texts that textsOf lists.
	templates []*sqltext.Template
	// auditSQL is empty unless the SQL is a caller's own.
	auditSQL string
}

func textsOf(sql dialect.Assembled) []string {
	return append([]string{sql.SQL, sql.NamesSQL}, sql.Views...)
}

// shapeOf leaves the key's digest empty. The key is nil for a statement that is not to be cached.
func (c *toolCall) shapeOf(stmt *statement) (*shapeKey, *shape.Text) {
	views, lengths := stmt.views, policy.ListLengthsOf(c.caller)
	key := &shapeKey{
		scope: views.warehouse.scopeOf(views.catalog), role: c.caller.Role.Name,
		byGateway: stmt.byGateway, options: c.rewriteOptions(stmt),
	}
	var lists []string
	if len(lengths) > 0 {
		for _, name := range slices.Sorted(maps.Keys(lengths)) {
			lists = append(lists, name, strconv.Itoa(lengths[name]))
		}
	}
	switch {
	case stmt.byGateway:
		return key, shape.Whole(stmt.sql, lists...)
	case stmt.saved == nil:
		return key, shape.Lex(views.warehouse.Dialect.Syntax(), stmt.sql, lists...)
	case len(stmt.saved.Matches) > 0: // the views of a lookup are written for its values
		return nil, shape.Whole(stmt.sql)
	}
	key.saved = weak.Make(stmt.saved.plan)
	return key, shape.Whole(stmt.sql, append(lists, stmt.saved.Traced, stmt.saved.Spelled.SQL)...)
}

func (k shapeKey) ofSkeleton(text *shape.Text) shapeKey {
	k.digest, k.isSkeleton = text.Skeleton, true
	return k
}

func (k shapeKey) ofShape(text *shape.Text, parameters shape.Parameters) shapeKey {
	k.digest = text.Shape(parameters)
	return k
}

// find gives nil for a miss. seen reports whether a text with the same skeleton has been compiled.
func (k *shapeKey) find(text *shape.Text) (cached *cachedSQL, seen bool) {
	if k == nil {
		return nil, false
	}
	var skeleton cacheEntry
	if len(text.Literals) > 0 {
		skeleton, seen = shapes.Get(k.ofSkeleton(text))
	}
	entry, found := shapes.Get(k.ofShape(text, skeleton.parameters))
	// Longer literals may take the SQL past its limit, which is for the rewrite to judge.
	if !found || entry.compiled.bytesWith(text) > 2*maxCachedBytes {
		return nil, seen
	}
	return entry.compiled, true
}

func (s *cachedSQL) bytesWith(text *shape.Text) (bytes int) {
	for _, template := range s.templates {
		bytes += template.Length(text.Literals)
	}
	return bytes
}

// reuse does for a cached shape what the guard and the rewrite do for each call.
func (c *toolCall) reuse(ctx context.Context, stmt *statement, cached *cachedSQL, text *shape.Text) (*compiledSQL, error) {
	if cached.auditSQL != "" {
		c.record.SQL = cached.auditSQL
	}
	c.recordDatasets(cached.datasets)
	if err := stmt.views.checkOnline(cached.datasets...); err != nil {
		return nil, err
	}
	release, err := c.reserve(ctx, rewrittenBytes, cached.bytesWith(text)+cached.parameters.ValueBytes(c.caller))
	if err != nil {
		return nil, err
	}
	compiled := &compiledSQL{
		verdict: cached.verdict, release: release,
		repeats: &engine.Shape{
			Template: cached.templates[0], Literals: text.Literals,
			OnlyCompared: len(stmt.arguments) == 0 || stmt.saved != nil && stmt.saved.plan.OnlyComparesArguments(),
		},
		sql: dialect.Assembled{SQL: cached.templates[0].Fill(text.Literals), NamesSQL: cached.templates[1].Fill(text.Literals)},
	}
	for _, view := range cached.templates[2:] {
		compiled.sql.Views = append(compiled.sql.Views, view.Fill(text.Literals))
	}
	return compiled, nil
}

// remember caches what was compiled: for the text's shape if it can, and else for that very text.
func (c *toolCall) remember(ctx context.Context, stmt *statement, key *shapeKey, text *shape.Text, seen bool, compiled *compiledSQL) {
	bytes := compiled.bytes()
	if key == nil || bytes > maxCachedBytes {
		return
	}
	cached, parameters := &cachedSQL{verdict: compiled.verdict}, compiled.compared
	if parameters != nil && (seen || stmt.tokens <= eagerTokens) {
		_ = fault.Contain(func() error { // a failure here only leaves the literals in the key
			cached.templates = c.findTemplates(ctx, stmt, text, compiled)
			return nil
		})
	}
	if cached.templates == nil {
		parameters = nil
		for _, sql := range textsOf(compiled.sql) {
			cached.templates = append(cached.templates, &sqltext.Template{Pieces: []string{strings.Clone(sql)}})
		}
	}
	// A name that the parser gave may be a part of the text, and would keep all of it alive.
	cached.datasets, cached.exemption.columns.ByName = cloneAll(cached.datasets), cloneAll(cached.exemption.columns.ByName)
	if !stmt.byGateway && stmt.saved == nil {
		cached.auditSQL = strings.Clone(c.record.SQL)
	}
	const bytesPerHole = 64
	for _, template := range cached.templates {
		bytes += bytesPerHole * (1 + len(template.Holes))
	}
	if len(text.Literals) > 0 {
		shapes.Put(key.ofSkeleton(text), cacheEntry{parameters: parameters}, c.caller.Name, len(parameters))
	}
	shapes.Put(key.ofShape(text, parameters), cacheEntry{compiled: cached}, c.caller.Name, bytes+len(cached.auditSQL))
}

func cloneAll(texts []string) (clones []string) {
	for _, text := range texts {
		clones = append(clones, strings.Clone(text))
	}
	return clones
}

// findTemplates compiles the text once more, with stand-ins for its parameters. That shows where they go in the
// engine's SQL, and that nothing else depends on them. It gives nil if anything does.
func (c *toolCall) findTemplates(ctx context.Context, stmt *statement, text *shape.Text, compiled *compiledSQL) []*sqltext.Template {
	// The guard writes in the call's record, so it gets a call of its own.
	trial, other := &toolCall{service: c.service, caller: c.caller, access: c.access}, *stmt
	other.sql = text.WithStandIns(compiled.compared)
	syntax := stmt.views.warehouse.Dialect.Syntax()
	checked, err := trial.guard(ctx, &other, shape.Lex(syntax, other.sql))
	if err != nil || trial.record.SQL != c.record.SQL || !slices.Equal(checked.compared, compiled.compared) {
		return nil
	}
	plan, err := trial.planRewrite(&other, checked)
	if err != nil {
		return nil
	}
	if bytes, _, err := plan.measure(); err != nil || bytes > 2*maxCachedBytes {
		return nil
	}
	twin := plan.write()
	ours, theirs := textsOf(compiled.sql), textsOf(twin.sql)
	if len(ours) != len(theirs) || !compiled.equals(twin.verdict) {
		return nil
	}
	templates := make([]*sqltext.Template, len(ours))
	for i := range ours {
		if templates[i] = text.Template(syntax, compiled.compared, ours[i], strings.Clone(theirs[i])); templates[i] == nil {
			return nil
		}
	}
	return templates
}

// equals leaves out the views' parameters, which hold functions. Equal SQL has equal ones.
func (v verdict) equals(other verdict) bool {
	v.parameters, other.parameters = nil, nil
	return reflect.DeepEqual(v, other)
}

// bytes estimates the memory that a cached copy would take.
func (c *compiledSQL) bytes() int {
	const ownBytes, bytesPerItem, bytesPerParameter = 768, 16, 384
	bytes := ownBytes + bytesPerItem*len(c.tables) + bytesPerParameter*c.parameters.Count() + len(c.exemption.columns.ByPosition)
	for _, text := range slices.Concat(textsOf(c.sql), c.datasets, c.notices, c.exemption.columns.ByName, c.columns.Raw, c.columns.Masked) {
		bytes += bytesPerItem + len(text)
	}
	return bytes
}

// shapeScope stands for one configuration, one of its connections, and the tables as they were once bound.
type shapeScope struct {
	catalog *policy.Catalog
	// number is never used again in the process.
	number uint64
}

var scopes atomic.Uint64

func (w *boundWarehouse) scopeOf(catalog *policy.Catalog) uint64 {
	scope := w.scope.Load()
	if scope == nil || scope.catalog != catalog {
		scope = &shapeScope{catalog, scopes.Add(1)}
		w.scope.Swap(scope).forget()
	}
	return scope.number
}

// forget frees what was compiled in a scope, which may be nil. It is for memory alone, since no later key has that number.
func (s *shapeScope) forget() {
	if s != nil {
		shapes.DeleteFunc(func(key shapeKey) bool { return key.scope == s.number })
	}
}
