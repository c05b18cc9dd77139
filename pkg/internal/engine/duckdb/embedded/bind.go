package embedded

import (
	"errors"
	"strconv"
	"unicode/utf8"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"warehouse-mcp/pkg/internal/sql/schema"
)

// valuesMacro makes getvariable('_gw_n') read the nth bound value. Values are
// not parameters because PIVOT refuses those. They share one session variable
// because each SET costs as much as a small query. The planner still folds each
// call into a constant.
const valuesMacro = `CREATE MACRO getvariable(name) AS
	CAST(system.main.getvariable('_gw') AS MAP(VARCHAR, VARCHAR))[name]`

var errBinding = errors.New("a value could not be bound")

// bind sets the session's values.
func (s *session) bind(values []schema.Value) error {
	if len(values) == 0 {
		return nil
	}
	names, texts := make([]mapping.Value, len(values)), make([]mapping.Value, len(values))
	for i, value := range values {
		if !utf8.ValidString(value.Text) {
			return errBinding
		}
		names[i] = mapping.CreateVarchar("_gw_" + strconv.Itoa(i+1))
		defer mapping.DestroyValue(&names[i])
		texts[i] = mapping.CreateVarcharLength(value.Text, mapping.IdxT(len(value.Text)))
		defer mapping.DestroyValue(&texts[i])
	}
	text := mapping.CreateLogicalType(mapping.TypeVarchar)
	defer mapping.DestroyLogicalType(&text)
	mapType := mapping.CreateMapType(text, text)
	defer mapping.DestroyLogicalType(&mapType)
	all := mapping.CreateMapValue(mapType, names, texts)
	defer mapping.DestroyValue(&all)

	set, err := s.prepare("SET VARIABLE _gw = $1")
	if err != nil {
		return err
	}
	defer set.close()
	if all.Ptr == nil || mapping.BindValue(set.prepared, 1, all) == mapping.StateError {
		return errBinding
	}
	r, err := set.execute()
	if err == nil {
		r.close()
	}
	return err
}
