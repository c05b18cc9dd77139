package audit

import (
	"crypto/sha256"
	"encoding/hex"
	"strconv"
	"time"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/fault"
	"warehouse-mcp/pkg/internal/jsonquote"
)

// Call is the record of one tool call. No field may hold a data value, a
// literal or a credential.
type Call struct {
	Time      time.Time
	RequestID string
	// Key is a key's name, or with an Issuer a token's subject.
	Key, Issuer string
	// KeyID tells the keys of one name apart.
	KeyID        string
	TraceID      string
	ClientIP     string
	Role         string
	Attributes   []Attribute
	PIIClearance bool
	ConfigSHA256 string
	Tool         string
	// Code is empty for a call that was answered.
	Code       fault.Code
	Connection string
	Datasets   []string
	// Columns and MaskedColumns hold each dataset.column that the call may have read raw, and masked.
	Columns, MaskedColumns []string
	// Requested holds the configured datasets that a refused call named.
	Requested []string
	// SQL must already be free of literals and comments.
	SQL            string
	Rows           int
	Truncated      bool
	Elapsed        time.Duration
	BytesProcessed int64
	// Lookups holds the pseudonym of each raw value that the call looked up, or was refused to.
	Lookups []string
}

// Attribute is one of the caller's attributes that the operator wants in the log.
type Attribute struct {
	Name string
	config.Attribute
}

// callLine is encodeFields for a call. It is written out, since reflection cost each call as much as the write.
func callLine(call Call) fields {
	line := append(make([]byte, 0, 768+len(call.SQL)), `{"event":"tool_call","ts":"`...)
	line = call.Time.UTC().AppendFormat(line, timeLayout)
	line = jsonquote.Append(append(line, `","request_id":`...), call.RequestID)
	line = jsonquote.Append(append(line, `,"key":`...), call.Key)
	if call.Issuer != "" {
		line = jsonquote.Append(append(line, `,"issuer":`...), call.Issuer)
	}
	if call.KeyID != "" {
		line = jsonquote.Append(append(line, `,"key_id":`...), call.KeyID)
	}
	line = jsonquote.Append(append(line, `,"client_ip":`...), call.ClientIP)
	line = jsonquote.Append(append(line, `,"role":`...), call.Role)
	if len(call.Attributes) > 0 {
		line = appendAttributes(append(line, `,"attributes":`...), call.Attributes)
	}
	line = strconv.AppendBool(append(line, `,"pii_clearance":`...), call.PIIClearance)
	line = jsonquote.Append(append(line, `,"config_sha256":`...), call.ConfigSHA256)
	line = jsonquote.Append(append(line, `,"tool":`...), call.Tool)
	line = jsonquote.Append(append(line, `,"decision":`...), decision(call.Code))
	line = jsonquote.Append(append(line, `,"code":`...), string(call.Code))
	line = jsonquote.Append(append(line, `,"connection":`...), call.Connection)
	line = jsonquote.AppendList(append(line, `,"datasets":`...), call.Datasets)
	line = jsonquote.AppendList(append(line, `,"columns":`...), call.Columns)
	line = jsonquote.AppendList(append(line, `,"masked_columns":`...), call.MaskedColumns)
	if len(call.Requested) > 0 {
		line = jsonquote.AppendList(append(line, `,"requested":`...), call.Requested)
	}
	line = jsonquote.Append(append(line, `,"sql":`...), call.SQL)
	line = append(line, `,"sql_sha256":"`...)
	if call.SQL != "" {
		digest := sha256.Sum256([]byte(call.SQL))
		line = hex.AppendEncode(line, digest[:])
	}
	line = strconv.AppendInt(append(line, `","rows":`...), int64(call.Rows), 10)
	line = strconv.AppendBool(append(line, `,"truncated":`...), call.Truncated)
	line = strconv.AppendFloat(append(line, `,"elapsed_ms":`...), float64(call.Elapsed.Microseconds())/1000, 'f', -1, 64)
	line = strconv.AppendInt(append(line, `,"bytes_processed":`...), call.BytesProcessed, 10)
	if len(call.Lookups) > 0 {
		line = jsonquote.AppendList(append(line, `,"lookups":`...), call.Lookups)
	}
	if call.TraceID != "" {
		line = jsonquote.Append(append(line, `,"trace_id":`...), call.TraceID)
	}
	return line
}

func appendAttributes(line []byte, attributes []Attribute) []byte {
	separator := byte('{')
	for _, attribute := range attributes {
		line = append(jsonquote.Append(append(line, separator), attribute.Name), ':')
		if attribute.List {
			line = jsonquote.AppendList(line, attribute.Values)
		} else {
			line = jsonquote.Append(line, attribute.Values[0])
		}
		separator = ','
	}
	return append(line, '}')
}

func decision(code fault.Code) string {
	switch {
	case code == "":
		return "allowed"
	case code.Denied():
		return "denied"
	default:
		return "error"
	}
}
