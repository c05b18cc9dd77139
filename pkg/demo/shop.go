package demo

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"time"
)

const (
	customerCount = 400
	orderCount    = 3_000
	shopDays      = 366
)

var (
	shopOpened = time.Date(2024, time.January, 1, 0, 0, 0, 0, time.UTC)
	countries  = []string{"US", "DE", "GB", "FR", "CA", "JP", "BR", "AU"}
	finishes   = []string{"Basic", "Classic", "Compact", "Deluxe"}
	// statuses repeats each as often as it is likely.
	statuses = strings.Fields("delivered delivered delivered delivered delivered delivered delivered shipped cancelled returned")
	wares    = []struct {
		name, category string
		cents          int
	}{
		{"Kettle", "kitchen", 2900}, {"Skillet", "kitchen", 3400}, {"Mug", "kitchen", 700},
		{"Desk Lamp", "office", 2500}, {"Notebook", "office", 500}, {"Chair", "office", 11900},
		{"Tent", "outdoors", 14900}, {"Backpack", "outdoors", 4900}, {"Flask", "outdoors", 1500},
		{"Headphones", "electronics", 5900}, {"Speaker", "electronics", 3900}, {"Charger", "electronics", 1200},
	}
)

// shop generates a year of a small online shop.
func shop() []Table {
	random := rand.New(rand.NewPCG(2024, 1))
	customers, joined := customersTable(random)
	products, prices := productsTable()
	orders := Table{Name: "orders", Columns: []Column{
		{Name: "id", Type: "INTEGER"},
		{Name: "customer_id", Type: "INTEGER"},
		{Name: "order_date", Type: "DATE"},
		{Name: "status", Type: "TEXT"},
		{Name: "total", Type: "DECIMAL(10, 2)"},
	}}
	items := Table{Name: "order_items", Columns: []Column{
		{Name: "order_id", Type: "INTEGER"},
		{Name: "product_id", Type: "INTEGER"},
		{Name: "quantity", Type: "INTEGER"},
		{Name: "unit_price", Type: "DECIMAL(10, 2)"},
	}}
	for i := range orderCount {
		id, day, total := strconv.Itoa(i+1), i*shopDays/orderCount, 0
		customer := random.IntN(customerCount)
		for joined[customer] > day {
			customer = random.IntN(customer)
		}
		for _, product := range random.Perm(len(prices))[:1+random.IntN(4)] {
			quantity := 1 + random.IntN(1+random.IntN(3))
			total += quantity * prices[product]
			items.Rows = append(items.Rows, []string{id, strconv.Itoa(product + 1), strconv.Itoa(quantity), money(prices[product])})
		}
		status := statuses[random.IntN(len(statuses))]
		orders.Rows = append(orders.Rows, []string{id, strconv.Itoa(customer + 1), shopDate(day), status, money(total)})
	}
	return []Table{customers, products, orders, items}
}

// customersTable also gives the day on which each joined. The first did on day 0.
func customersTable(random *rand.Rand) (t Table, joined []int) {
	t = Table{Name: "customers", Columns: []Column{
		{Name: "id", Type: "INTEGER"},
		{Name: "name", Type: "TEXT"},
		{Name: "email", Type: "TEXT"},
		{Name: "country", Type: "TEXT"},
		{Name: "signup_date", Type: "DATE"},
	}}
	for i := range customerCount {
		joined = append(joined, i*i*shopDays/(customerCount*customerCount))
		t.Rows = append(t.Rows, []string{
			strconv.Itoa(i + 1), adjectives[random.IntN(len(adjectives))] + " " + animals[random.IntN(len(animals))],
			fmt.Sprintf("customer%d@example.com", i+1), countries[random.IntN(1+random.IntN(len(countries)))], shopDate(joined[i]),
		})
	}
	return t, joined
}

// productsTable also gives each price in cents.
func productsTable() (t Table, prices []int) {
	t = Table{Name: "products", Columns: []Column{
		{Name: "id", Type: "INTEGER"},
		{Name: "name", Type: "TEXT"},
		{Name: "category", Type: "TEXT"},
		{Name: "price", Type: "DECIMAL(10, 2)"},
	}}
	for _, ware := range wares {
		for grade, finish := range finishes {
			price := ware.cents*(4+grade)/4 - 1
			prices = append(prices, price)
			t.Rows = append(t.Rows, []string{strconv.Itoa(len(prices)), finish + " " + ware.name, ware.category, money(price)})
		}
	}
	return t, prices
}

func shopDate(day int) string { return shopOpened.AddDate(0, 0, day).Format(time.DateOnly) }

func money(cents int) string { return fmt.Sprintf("%d.%02d", cents/100, cents%100) }
