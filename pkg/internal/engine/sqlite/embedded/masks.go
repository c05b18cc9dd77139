package embedded

import (
	"errors"
	"time"
	_ "time/tzdata" // the host may have no zones

	sqlitedialect "warehouse-mcp/pkg/internal/engine/sqlite/dialect"
	"warehouse-mcp/pkg/internal/sql/dialect"
)

// addMaskFunctions adds what the masks need beyond the engine's own functions.
func (e *Engine) addMaskFunctions() error {
	return errors.Join(
		e.conn.RegisterFunc(sqlitedialect.DomainFunction, maskedDomain, true),
		e.conn.RegisterFunc(sqlitedialect.PeriodFunction, calendars{}.periodStart, true),
	)
}

func maskedDomain(value any) any {
	text, _ := textOf(value)
	if domain, ok := dialect.DomainOf(text); ok {
		return domain
	}
	return nil
}

// calendars holds each zone that has been loaded, by its name.
type calendars map[string]calendar

type calendar struct {
	zone        *time.Location
	first, last time.Time
}

func (loaded calendars) periodStart(julianDay any, grain, zoneName string) (any, error) {
	c, found := loaded[zoneName]
	if !found {
		var err error
		if c.zone, err = time.LoadLocation(zoneName); err != nil {
			return nil, err
		}
		c.first, c.last = dialect.Period{Zone: c.zone}.Bounds()
		loaded[zoneName] = c
	}
	day, isTime := julianDay.(float64)
	moment := sqlitedialect.TimeOfJulianDay(day)
	if !isTime || moment.Before(c.first) || moment.After(c.last) {
		return nil, nil
	}
	year, month, _ := moment.In(c.zone).Date()
	if grain == "year" {
		month = time.January
	}
	return time.Date(year, month, 1, 0, 0, 0, 0, time.UTC).Format(time.DateOnly), nil
}
