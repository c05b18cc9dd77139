package twin

import "maps"

// chart asks for rows that have only one right order, so that there is only one right picture.
func (w *queryWriter) chart() question {
	q := question{Tool: toolCall{Kind: chartCall, Name: "warehouse_show_chart"}, Ordered: true}
	request := arguments{"type": pick(w.generator, "line", "bar", "area"), "title": pick(w.generator, "", "A title")}
	if w.oneIn(2) {
		grain, dimensions := pick(w.generator, "", "day", "week", "month"), w.upTo(2)
		if grain == "" {
			dimensions = 1
		}
		request["query"], q.Tool.hasPeriods = w.metricRequest(grain, 1, dimensions), grain != ""
	} else {
		from, s := w.from(scope{depth: maxDepth - w.upTo(2)})
		x, y := w.value(scope{columns: s.columns}, pick(w.generator, text, text, day, integer, amount)), w.aggregate(s, integer)
		switch w.upTo(5) {
		case 0:
			y, request["type"] = "count(*)", "pie"
		case 1:
			x, request["type"] = w.value(scope{columns: s.columns}, integer), "scatter"
		}
		q.Direct = w.respell("SELECT " + x + " AS x, " + y + " AS y" + from + w.where(s) + " GROUP BY 1 ORDER BY 1 NULLS LAST")
		maps.Copy(request, arguments{"sql": q.Direct, "x": "x", "y": []string{"y"}})
	}
	q.Tool.Arguments = request
	return q
}
