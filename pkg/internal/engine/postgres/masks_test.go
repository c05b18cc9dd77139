package postgres

import (
	"strings"
	"testing"

	"warehouse-mcp/pkg/internal/engine"
	"warehouse-mcp/pkg/internal/engine/backendtest"
	dialect "warehouse-mcp/pkg/internal/engine/postgres/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

const maskedTypes = `CREATE EXTENSION citext; CREATE TYPE mood AS ENUM ('ok');
CREATE COLLATION anycase (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
CREATE COLLATION turkish (provider = icu, locale = 'tr');
CREATE DOMAIN odd AS int CHECK (VALUE % 2 = 1); CREATE DOMAIN address AS text CHECK (VALUE LIKE '%@%');
CREATE DOMAIN single AS real; CREATE DOMAIN required AS int NOT NULL;`

func TestMasks(t *testing.T) {
	type values = map[string]string
	first, last, domain, bucket, period := backendtest.First, backendtest.Last, backendtest.Domain, backendtest.Bucket, backendtest.Period
	farTimes := values{
		`'infinity'`: `null`, `'-infinity'`: `null`, `'4714-11-25 BC'`: `null`, `'0044-03-15 BC'`: `null`, `'294276-12-30'`: `null`,
	}
	backendtest.RunMasks(t, backendtest.MaskEngine{
		Dialect: dialect.Dialect{},
		Open: func(t *testing.T, script string) engine.Backend {
			_, reader := database(t, maskedTypes+script)
			b := open(t, reader, 1)
			backendtest.WantUnknownZoneRefused(t, b, dialect.Dialect{})
			wantRows(t, b, query("SELECT "+dialect.Dialect{}.Blank("v", schema.Type{})+" FROM (SELECT 1::required AS v) t"), "[[null]]")
			return b
		},
		Cases: []backendtest.MaskCase{
			{Name: "padding", Type: "char(9)", Mask: last(2), Values: values{`'abc'`: `"***bc"`, `'ab'`: `"***"`}},
			{Name: "citext", Type: "citext", Mask: domain, Values: values{`'A@X.com'`: `"x.com"`}},
			{Name: "nondeterministic first", Type: "text COLLATE anycase", Mask: first(1), Values: values{`'Éa'`: `"É***"`}},
			{Name: "nondeterministic domain", Type: "text COLLATE anycase", Mask: domain, Values: values{`'a@É.com'`: `"é.com"`}},
			{Name: "Turkish", Type: "text COLLATE turkish", Mask: domain, Values: values{`'a@IBM.com'`: `"ibm.com"`}},
			{Name: "checked text", Type: "address", Mask: last(1), Values: values{`'a@b'`: `"***b"`}},
			{Name: "checked number", Type: "odd", Mask: bucket("2"), Values: values{`3`: `2`}},
			{Name: "blank domain", Type: "odd", Mask: backendtest.Blank, Values: values{`3`: `null`}},
			{Name: "blank enums", Type: "mood[]", Mask: backendtest.Blank, Values: values{`'{ok}'`: `null`}},
			{Name: "blank json", Type: "json", Mask: backendtest.Blank, Values: values{`'{}'`: `null`}},
			{Name: "far dates", Type: "date", Mask: period("year", "UTC"), Values: values{`'5874897-12-31'`: `null`, `'4714-11-24 BC'`: `null`}},
			{Name: "far timestamps", Type: "timestamp", Mask: period("year", "Asia/Tokyo"), Values: farTimes},
			{Name: "far instants", Type: "timestamptz", Mask: period("month", "UTC"), Values: farTimes},
			{Name: "smallint", Type: "smallint", Mask: bucket("1000"), Values: values{`-32768`: `-33000`}},
			{Name: "real", Type: "single", Mask: bucket("0.1"), Values: values{
				`0.7`: `0.7`, `0.69`: `0.6`, `1e-45`: `0`, `'-0'`: `0`, `'NaN'`: `null`,
			}},
			{Name: "scale", Type: "numeric", Mask: bucket("0.5"), Values: values{
				`1.5`: `1.5`, `1.50000`: `1.5`, `1.9999999999999999999999999999999999999999`: `1.5`, `-1.00`: `-1`, `-0.9`: `-1`, `1e-16383`: `0`,
				`'NaN'`: `null`, `'Infinity'`: `null`, `'-Infinity'`: `null`, `9e131071`: `null`, `-9e131071`: `null`,
			}},
		},
	})
}

func TestMasksInOtherEncodings(t *testing.T) {
	for encoding, want := range map[string]string{
		"LATIN1":    `[["É***","***é","é.com","x.com"]]`,
		"SQL_ASCII": `[["É***","***é",null,"x.com"]]`,
		"EUC_JP":    `[["É***","***é",null,"x.com"]]`,
	} {
		server, name := shared.Get(t), "masks_"+encoding
		server.Exec(t, server.DSN("postgres", "postgres"), `CREATE DATABASE "`+name+`" TEMPLATE template0 ENCODING '`+encoding+`'`)
		dsn := server.DSN("postgres", name)
		server.Exec(t, dsn+"&client_encoding=UTF8", "CREATE TABLE t AS SELECT 'Éé' AS a, 'é@É.com' AS b, 'é@X.com ' AS c")
		b, d := open(t, dsn, 1), dialect.Dialect{}
		columns, err := b.Describe(t.Context(), "TABLE t")
		if err != nil {
			t.Fatal(err)
		}
		text := columns[0].Type
		selecting := func(masks ...string) engine.Query { return query("SELECT " + strings.Join(masks, ", ") + " FROM t") }
		wantRows(t, b, selecting(d.First("a", text, 1), d.Last("a", text, 1), d.Domain("b", text), d.Domain("c", text)), want)
		wantRows(t, b, selecting(d.First("a", text, 2), d.Last("a", text, 2), d.Last("a", text, 1000)), `[["***","***","***"]]`)
	}
}
