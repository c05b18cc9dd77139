package embedded

/*
void readBoundValues(void *, void *, void *);
typedef void (*scalar_function)(void *, void *, void *);
*/
import "C"

import (
	"errors"
	"strconv"
	"sync/atomic"
	"unicode/utf8"
	"unsafe"

	"github.com/duckdb/duckdb-go/v2/mapping"

	"warehouse-mcp/pkg/internal/sql/schema"
)

// valuesMacro makes getvariable('_gw_n') read the nth bound value. Values are
// not parameters because PIVOT refuses those. The planner still folds each call into a constant.
const valuesMacro = `CREATE MACRO getvariable(name) AS coalesce(system.main.getvariable(name), system.main._gw_value(name))`

// A value up to this size comes from the function _gw_value, because each SET costs as much as a small
// query. A larger one is a variable, since a call that is not folded would copy it for each row.
const maxSmallValueBytes = 1024

// smallValues holds those of the call under way, by name. The engine's own threads read it too.
var smallValues atomic.Pointer[map[string]string]

var errBinding = errors.New("a value could not be bound")

// addValueFunction adds _gw_value, which gives NULL for a name that has no small value.
func (s *session) addValueFunction() error {
	function, text := mapping.CreateScalarFunction(), mapping.CreateLogicalType(mapping.TypeVarchar)
	defer mapping.DestroyScalarFunction(&function)
	defer mapping.DestroyLogicalType(&text)
	mapping.ScalarFunctionSetName(function, "_gw_value")
	mapping.ScalarFunctionAddParameter(function, text)
	mapping.ScalarFunctionSetReturnType(function, text)
	mapping.ScalarFunctionSetFunction(function, unsafe.Pointer(C.scalar_function(C.readBoundValues)))
	if mapping.RegisterScalarFunction(s.connection, function) == mapping.StateError {
		return errors.New("DuckDB refused the function that reads bound values")
	}
	return nil
}

//export readBoundValues
func readBoundValues(_, input, output unsafe.Pointer) {
	chunk, texts := mapping.DataChunk{Ptr: input}, mapping.Vector{Ptr: output}
	names := newVector(mapping.DataChunkGetVector(chunk, 0), &dataType{id: mapping.TypeVarchar})
	values := smallValues.Load()
	for i := range int(mapping.DataChunkGetSize(chunk)) {
		if values != nil && !names.isNull(i) {
			if text, found := (*values)[string(names.bytes(i))]; found {
				mapping.VectorAssignStringElementLen(texts, mapping.IdxT(i), []byte(text))
				continue
			}
		}
		mapping.VectorEnsureValidityWritable(texts)
		mapping.ValiditySetRowInvalid(mapping.VectorGetValidity(texts), mapping.IdxT(i))
	}
}

// bind sets the call's values, which last until the session is closed.
func (s *session) bind(values []schema.Value) error {
	small := make(map[string]string, len(values))
	for i, value := range values {
		if !utf8.ValidString(value.Text) {
			return errBinding
		}
		if name := "_gw_" + strconv.Itoa(i+1); len(value.Text) <= maxSmallValueBytes {
			small[name] = value.Text
		} else if err := s.setVariable(name, value.Text); err != nil {
			return err
		}
	}
	smallValues.Store(&small)
	return nil
}

func (s *session) setVariable(name, text string) error {
	set, err := s.prepare("SET VARIABLE " + name + " = $1")
	if err != nil {
		return err
	}
	defer set.close()
	value := mapping.CreateVarcharLength(text, mapping.IdxT(len(text)))
	defer mapping.DestroyValue(&value)
	if value.Ptr == nil || mapping.BindValue(set.prepared, 1, value) == mapping.StateError {
		return errBinding
	}
	r, err := set.execute(false)
	if err == nil {
		r.close()
	}
	return err
}
