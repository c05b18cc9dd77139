package draft

import "strings"

const masksLine = "masks:  # each shows this role a part of a value in place of its pseudonym; uncomment those that it needs"

// maskOffers writes the role's masks as comments. A key keeps its pseudonym, which its references need.
func (d *Draft) maskOffers() string {
	var lines []string
	for _, ds := range d.datasets {
		var masks []string
		for _, c := range ds.columns {
			if c.mask == "" || c.isKey || c.isMoney {
				continue
			}
			offer := item{value: "    " + yamlKey(c.declared) + ": " + c.mask}
			if c.Type.Kind.IsNumber() {
				offer.comment = "or keep the pseudonym, and serve its means through a summary"
			}
			masks = append(masks, offer.String())
		}
		if masks != nil {
			lines = append(append(lines, "  "+yamlKey(ds.name)+":"), masks...)
		}
	}
	if lines == nil {
		return ""
	}
	const prefix = "    " + offerPrefix
	return prefix + masksLine + "\n" + prefix + strings.Join(lines, "\n"+prefix) + "\n"
}
