package dialect

import (
	"encoding/hex"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
	"warehouse-mcp/pkg/internal/sql/sqltext"
)

// The servers' own placeholder has no number, so it cannot be repeated. The gateway's is that and a
// comment: ?/*2:5*/ is the second value, whose schema.Kind is 5, and ?/*2:list*/ is a packed list.
const packedList = "list"

func marker(n int, what string) string { return "?/*" + strconv.Itoa(n) + ":" + what + "*/" }

// readMarker reads the comment of one.
func readMarker(comment string) (n int, what string, ok bool) {
	number, what, found := strings.Cut(strings.TrimSuffix(strings.TrimPrefix(comment, "/*"), "*/"), ":")
	n, err := strconv.Atoi(number)
	return n, what, found && err == nil
}

// Placeholder implements dialect.Templates.
func (Dialect) Placeholder(n int, t schema.Type) string { return marker(n, strconv.Itoa(int(t.Kind))) }

// maxListPlaceholders keeps a statement well below the protocol's 65,535, even if a filter compares its lists twice.
const maxListPlaceholders = 4096

// PackList implements dialect.Templates. The servers have no arrays, and a table made of JSON would neither take
// the column's collation nor drive its index as well. So the list is packed as literals, which Bind writes out.
func (d Dialect) PackList(t schema.Type, length, references int) *dialect.PackedList {
	const manyValues = 256
	if length <= dialect.ShortList || length <= manyValues && length*references <= maxListPlaceholders {
		return nil
	}
	return &dialect.PackedList{
		Pack: func(values []string) (string, error) {
			for i, text := range values {
				values[i] = d.Literal(schema.Value{Type: t, Text: text})
			}
			return strings.Join(values, ","), nil
		},
		In: func(expr string, n int) string { return expr + " IN (" + marker(n, packedList) + ")" },
	}
}

// Bind turns the placeholders in sql into the servers' own, and gives the driver's argument for each.
func Bind(sql string, values []schema.Value) (bound string, args []any, err error) {
	if len(values) == 0 {
		return sql, nil, nil
	}
	var out strings.Builder
	out.Grow(len(sql))
	offset, copied, afterMark := 0, 0, false
	for token := range syntax.Tokens(sql) {
		if afterMark {
			n, what, ok := readMarker(token.Text)
			if !ok || n < 1 || n > len(values) {
				return "", nil, errors.New("a placeholder has no value")
			}
			out.WriteString(sql[copied : offset-len("?")])
			switch value := values[n-1]; {
			case what == packedList:
				out.WriteString(value.Text)
			case value.Type.Kind == schema.Time: // MySQL misreads one as a parameter, by itself or in a list
				out.WriteString(Dialect{}.Literal(value))
			default:
				placeholder, arg, err := argumentOf(value)
				if err != nil {
					return "", nil, err
				}
				out.WriteString(placeholder)
				args = append(args, arg)
			}
			out.WriteByte(' ')
			copied = offset + len(token.Text)
		}
		afterMark = token.Kind == sqltext.Symbol && token.Text == "?"
		offset += len(token.Text)
	}
	out.WriteString(sql[copied:])
	return out.String(), args, nil
}

// argumentOf casts what the protocol sends as text, since the servers compare text with a number as doubles.
func argumentOf(value schema.Value) (placeholder string, arg any, err error) {
	switch text := value.Text; value.Type.Kind {
	case schema.Bool:
		return "?", text == "true", nil
	case schema.Integer, schema.Decimal:
		// In a list for an unsigned column, MySQL would take -2 for 18446744073709551614.
		if whole, err := strconv.ParseInt(text, 10, 64); err == nil && (whole >= 0 || !strings.Contains(value.Type.Name, "unsigned")) {
			return "?", whole, nil
		}
		return decimalArgument(text)
	case schema.Float:
		arg, err = strconv.ParseFloat(asStored(value), 64)
		return "?", arg, err
	case schema.Bytes:
		_, err = hex.DecodeString(text)
		return "UNHEX(?)", text, err
	case schema.Date:
		return "CAST(? AS DATE)", text, nil
	case schema.Timestamp, schema.Instant:
		return "CAST(? AS DATETIME(6))", withoutOffset(text), nil
	default:
		return "?", text, nil
	}
}

// decimalArgument refuses a number that the cast would round, as it might then equal another tenant's.
func decimalArgument(text string) (placeholder string, arg any, err error) {
	const maxDigits, maxScale = 65, 30
	whole, fraction, _ := strings.Cut(strings.TrimPrefix(text, "-"), ".")
	digits := len(whole) + len(fraction)
	if digits > maxDigits || len(fraction) > maxScale {
		return "", nil, fmt.Errorf("a number has over %d digits, or over %d after the point", maxDigits, maxScale)
	}
	return fmt.Sprintf("CAST(? AS DECIMAL(%d, %d))", digits, len(fraction)), text, nil
}
