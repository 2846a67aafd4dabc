package reconcile_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/decant/decant/providers/databasetest"
)

// SQLite converts with SQL of decant's own, which must agree with the
// converter of loads on every value: merges compare the stored text.
func TestSQLiteRetypesAsALoadWouldStore(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	digits := func(most int) string {
		var text strings.Builder
		for range 1 + random.IntN(most) {
			text.WriteByte("0099945"[random.IntN(7)])
		}
		return text.String()
	}
	sign := func() string { return []string{"", "-"}[random.IntN(2)] }
	decimal := func() string { return sign() + digits(14) + "." + digits(20) }
	float := func() string {
		return strconv.FormatFloat(float64(random.Int64N(2e15)-1e15)/1e15, 'f', random.IntN(15), 64) + "e" + strconv.Itoa(random.IntN(26)-3)
	}
	clock := func() string { return []string{"23:59:59.", "00:00:00.", "10:59:59."}[random.IntN(3)] + digits(9) }
	moment := func() string {
		day := time.Date(1800, 1, 1+random.IntN(200_000), 0, 0, 0, 0, time.UTC).Format(time.DateOnly)
		return day + []string{"T", " "}[random.IntN(2)] + clock() + []string{"", "Z", "+02:00", "-09:30", "-00:00"}[random.IntN(5)]
	}
	b := open(t, databasetest.New(t, "sqlite"))
	for _, c := range []struct {
		from, to string
		value    func() string
	}{
		{"NVARCHAR(99)", "DECIMAL(20,0) DECIMAL(20,3) DECIMAL(38,22) MONEY", decimal},
		{"DECIMAL(38,20)", "DECIMAL(20,1) MONEY", decimal},
		{"FLOAT", "DECIMAL(38,14)", float},
		{"NVARCHAR(99)", "TIME TIME(0) TIME(3)", clock},
		{"NVARCHAR(99)", "DATE DATETIME DATETIME2 DATETIME2(0) DATETIME2(2) DATETIMEOFFSET DATETIMEOFFSET(1)", moment},
		{"DATETIMEOFFSET", "DATE DATETIME DATETIME2(4) DATETIMEOFFSET(0)", moment},
		{"NVARCHAR(99)", "DATETIME2 DATETIME2(0) DATETIMEOFFSET(3)", func() string { return "9999-12-31 23:59:59." + digits(9) }},
	} {
		for to := range strings.FieldsSeq(c.to) {
			b.reset(t)
			b.apply(t, b.plan(t, b.input(t, []string{"t; a " + c.from})))
			stored := make([]string, 300)
			for i := range stored {
				stored[i] = loaded(t, parseType(t, c.from), c.value())
			}
			b.exec(t, fmt.Sprintf("INSERT INTO t VALUES ('%s')", strings.Join(stored, "'), ('")))
			b.apply(t, b.plan(t, b.input(t, []string{"t; a " + to})))
			for i, row := range b.rows(t, "SELECT a FROM t") {
				if want := loaded(t, parseType(t, to), stored[i]); row[0] != want {
					t.Errorf("%s from %s to %s is %s, but a load stores %s", stored[i], c.from, to, row[0], want)
					break
				}
			}
		}
	}
}
