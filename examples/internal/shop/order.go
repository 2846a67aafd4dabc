// Package shop is a sample web API with made-up, nested orders.
package shop

import (
	"fmt"
	"math/rand/v2"
	"time"
)

// Period is how many different orders there are. Later ones repeat them under
// new ids, so any number can be described in a fixed amount of memory.
const Period = 10_000

// Order is one record of the API.
type Order struct {
	ID        int64     `json:"id"`
	Reference string    `json:"reference"`
	Status    string    `json:"status"`
	Paid      bool      `json:"paid"`
	Currency  string    `json:"currency"`
	Total     Cents     `json:"total"`
	Shipping  Cents     `json:"shipping"`
	CreatedAt time.Time `json:"created_at"`
	UpdatedAt time.Time `json:"updated_at"`
	Note      *string   `json:"note"`
	Customer  Customer  `json:"customer"`
	Items     []Item    `json:"items"`
}

// Customer is the company that placed an Order.
type Customer struct {
	ID      int64   `json:"id"`
	Name    string  `json:"name"`
	Address Address `json:"address"`
}

// Address is where a Customer is.
type Address struct {
	City    string `json:"city"`
	Country string `json:"country"`
}

// Item is one line of an Order.
type Item struct {
	SKU      string `json:"sku"`
	Name     string `json:"name"`
	Quantity int64  `json:"quantity"`
	Price    Cents  `json:"price"`
}

// Cents is an amount of money that is not negative.
type Cents int64

func (c Cents) String() string { return fmt.Sprintf("%d.%02d", c/100, c%100) }

// MarshalJSON writes a number with two decimals.
func (c Cents) MarshalJSON() ([]byte, error) { return []byte(c.String()), nil }

var (
	opening   = time.Date(2026, time.January, 5, 8, 0, 0, 0, time.UTC)
	statuses  = []string{"open", "packed", "shipped", "delivered"}
	notes     = []string{"Leave at the loading dock", `Mark the boxes "fragile"`, "Deliver before noon"}
	trades    = []string{"Bakery", "Bookshop", "Café", "Hotel", "Roastery", "Tea House"}
	places    = []string{"Harbour", "Hillside", "Market Square", "Old Town", "Riverside"}
	addresses = []Address{
		{"Amsterdam", "NL"}, {"Dublin", "IE"}, {"Kraków", "PL"}, {"Lisbon", "PT"},
		{"Lyon", "FR"}, {"Malmö", "SE"}, {"München", "DE"},
	}
	products = []Item{
		{SKU: "BEAN-ESP-1000", Name: "Espresso beans, dark house blend, 1 kg", Price: 2490},
		{SKU: "BEAN-FIL-0500", Name: "Filter roast, single origin, ground, 500 g", Price: 1375},
		{SKU: "CUP-STONE-020", Name: "Stoneware cup with saucer, blue, 20 cl", Price: 850},
		{SKU: "MILL-HAND-001", Name: "Hand grinder with steel burrs", Price: 6900},
		{SKU: "PAPR-CONE-100", Name: "Paper filters, unbleached, box of 100", Price: 399},
		{SKU: "TEA-GREEN-250", Name: "Green tea, loose leaf, tin of 250 g", Price: 1120},
	}
)

// Catalog describes all the orders of a shop. Their ids count from 1.
type Catalog struct {
	Orders   int
	PageSize int
	Items    int // in each order, at most 6; 0 lets it vary
	// Revision changes every order and every item.
	Revision int
}

// Sample is the shop of the demo.
var Sample = Catalog{Orders: 120, PageSize: 50}

// Order returns the same order for the same id.
func (c Catalog) Order(id int) Order {
	n := (id - 1) % Period
	random := rand.New(rand.NewPCG(uint64(n), 1))
	created := opening.Add(time.Duration(n*1800+random.IntN(1800)) * time.Second)
	customer := random.IntN(len(trades) * len(places))
	order := Order{
		ID:        int64(id),
		Reference: fmt.Sprintf("SO-%05d", n+1),
		Status:    statuses[(random.IntN(len(statuses))+c.Revision)%len(statuses)],
		Paid:      random.IntN(4) > 0,
		Currency:  "EUR",
		Shipping:  Cents(495 * random.IntN(3)),
		CreatedAt: created,
		UpdatedAt: created.Add(time.Duration(1+c.Revision) * time.Hour),
		Customer: Customer{
			ID:      int64(1001 + customer),
			Name:    places[customer%len(places)] + " " + trades[customer/len(places)],
			Address: addresses[customer%len(addresses)],
		},
	}
	if note := random.IntN(2 * len(notes)); note < len(notes) {
		order.Note = &notes[note]
	}
	items := c.Items
	if items == 0 {
		items = 1 + random.IntN(4)
	}
	order.Total = order.Shipping
	for _, product := range random.Perm(len(products))[:items] {
		item := products[product]
		item.Quantity = int64(1 + random.IntN(9) + c.Revision)
		order.Items = append(order.Items, item)
		order.Total += item.Price * Cents(item.Quantity)
	}
	return order
}
