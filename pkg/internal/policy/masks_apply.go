package policy

import (
	"time"

	"warehouse-mcp/pkg/internal/sql/dialect"
	"warehouse-mcp/pkg/internal/sql/schema"
)

// These are the masks that only a role's own settings give. dialect.MaskTemplates says what each does.

func (b *binding) blank(_ Protection, raw field) output {
	return output{sql: fixed(b.dialect.Blank(raw.sql, raw.Type)), t: raw.Type}
}

func (b *binding) first(p Protection, raw field) output {
	return b.partOfText(b.dialect.First(raw.sql, raw.Type, p.Length), raw)
}

func (b *binding) last(p Protection, raw field) output {
	return b.partOfText(b.dialect.Last(raw.sql, raw.Type, p.Length), raw)
}

func (b *binding) domain(_ Protection, raw field) output {
	return b.partOfText(b.dialect.Domain(raw.sql, raw.Type), raw)
}

// partOfText ignores case or accents where raw does.
func (b *binding) partOfText(sql string, raw field) output {
	if isCollated(raw.Column) {
		sql = b.keepCollation(sql, raw)
	}
	return output{sql: fixed(sql), t: b.textLike(raw), zoned: raw.Type.Zoned}
}

func periodStart(grain dialect.Grain) func(*binding, Protection, field) output {
	return func(b *binding, _ Protection, raw field) output {
		period := dialect.Period{Grain: grain, Zone: time.UTC}
		if raw.Type.Kind != schema.Date {
			period.Zone, _ = time.LoadLocation(b.policy.config.Calendar.TimeZone) // package config has loaded it
		}
		if raw.timeZone != "" && raw.Type.Kind == schema.Timestamp {
			period.Stored, _ = time.LoadLocation(raw.timeZone)
		}
		return b.rounded(raw, func(expr string) dialect.Typed { return b.dialect.PeriodStart(expr, raw.Type, period) })
	}
}

func (b *binding) bucket(p Protection, raw field) output {
	return b.rounded(raw, func(expr string) dialect.Typed { return b.dialect.Bucket(expr, raw.Type, dialect.BucketSize(p.Size)) })
}

// rounded applies a mask through which a planner could follow the least and greatest of the raw values.
func (b *binding) rounded(raw field, mask func(expr string) dialect.Typed) output {
	o := output{zoned: raw.Type.Zoned}
	switch hide := b.dialect.Traits().WithoutStatistics; {
	case hide == nil:
	case raw.computed:
		o.hidesLength = true // so the whole query is planned without them
	default:
		raw.sql = hide(raw.sql)
	}
	masked := mask(raw.sql)
	o.sql, o.t = fixed(masked.SQL), masked.Type
	return o
}
