package demo

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"
)

const (
	editCount   = 100_000
	editorCount = 6_000
	botCount    = 12
	pageCount   = 20_000
	sessionGap  = 30 * time.Minute
)

var (
	weekStart = time.Date(2025, time.March, 3, 0, 0, 0, 0, time.UTC)
	wikis     = []string{
		"enwiki", "dewiki", "frwiki", "eswiki", "jawiki", "itwiki",
		"ruwiki", "zhwiki", "ptwiki", "plwiki", "nlwiki", "svwiki",
	}
	adjectives = []string{
		"Amber", "Brisk", "Calm", "Dusky", "Eager", "Fleet", "Golden", "Hazy", "Ivory", "Jolly",
		"Keen", "Lunar", "Misty", "Noble", "Olive", "Plucky", "Quiet", "Rustic", "Süß", "Émerald",
	}
	animals = []string{
		"Otter", "Heron", "Lynx", "Marmot", "Newt", "Ibis", "Vole", "Wren", "Tapir", "Gecko",
		"Puffin", "Stoat", "Quokka", "Raven", "Skink",
	}
	subjects = []string{
		"History of", "Geography of", "Economy of", "Music of", "Railways in", "Birds of",
		"Climate of", "Cuisine of", "Sport in", "Libraries in",
	}
	landmarks = []string{"Bay", "Ridge", "Valley", "Harbour", "Falls", "Island", "Moor"}
	summaries = []string{
		"fix typo", "add a source", "update the infobox", "copyedit", "expand the lead",
		"remove a dead link", "add a category", "",
	}
	namespaces = []int{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 2, 3, 4}
)

type edit struct {
	at                     time.Time
	editor, wiki           string
	namespace, lengthDelta int
	title, comment         string
	isNew, isBot, isMinor  bool
}

func wikipedia() []Table {
	random := rand.New(rand.NewPCG(2025, 3))
	var edits []edit
	for len(edits) < editCount {
		edits = append(edits, editingBurst(random)...)
	}
	edits = edits[:editCount]
	slices.SortStableFunc(edits, func(a, b edit) int { return a.at.Compare(b.at) })
	return []Table{editsTable(edits), minutesTable(edits), sessionsTable(edits)}
}

// skewed picks from 0 to n-1 and favours low numbers. It uses integers alone,
// since floats may round differently on another processor.
func skewed(random *rand.Rand, n int) int { return random.IntN(random.IntN(n) + 1) }

func editorName(id int) string {
	if id < botCount {
		return animals[id] + "Bot"
	}
	pairs := len(adjectives) * len(animals)
	return adjectives[id%len(adjectives)] + animals[id%pairs/len(adjectives)] + strconv.Itoa(id/pairs+1)
}

func pageTitle(id int) string {
	subject, place := id%len(subjects), id/len(subjects)
	return fmt.Sprintf("%s %s %s %s", subjects[subject], adjectives[place%len(adjectives)],
		animals[place/len(adjectives)%len(animals)], landmarks[place/len(adjectives)/len(animals)])
}

// editingBurst is one editor's edits in one sitting, most often around midday.
func editingBurst(random *rand.Rand) []edit {
	id, length := skewed(random, editorCount), 1+skewed(random, 12)
	if random.IntN(40) == 0 {
		id, length = random.IntN(botCount), 10+random.IntN(30)
	}
	const halfDay = 12 * 60 * 60
	second := random.IntN(7)*2*halfDay + random.IntN(halfDay) + random.IntN(halfDay)
	wiki := wikis[skewed(random, len(wikis))]
	var burst []edit
	for ; len(burst) < length && second < 14*halfDay; second += 5 + skewed(random, 600) {
		e := edit{
			at:          weekStart.Add(time.Duration(second) * time.Second),
			editor:      editorName(id),
			wiki:        wiki,
			namespace:   namespaces[random.IntN(len(namespaces))],
			title:       pageTitle(skewed(random, pageCount)),
			comment:     summaries[random.IntN(len(summaries))],
			lengthDelta: skewed(random, 1500) - skewed(random, 600),
			isNew:       random.IntN(25) == 0,
			isBot:       id < botCount,
			isMinor:     random.IntN(4) == 0,
		}
		other := editorName(skewed(random, editorCount))
		switch e.namespace {
		case 2:
			e.title = "User:" + e.editor
		case 3:
			e.title, e.comment = "User talk:"+other, "reply to "+other
		}
		if e.isNew {
			e.lengthDelta = 200 + skewed(random, 6000)
		}
		burst = append(burst, e)
	}
	return burst
}
