package config

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// poll follows the files for a while, and returns the latest result.
func poll(w *Watcher, wait time.Duration) (cfg *Config, err error) {
	for range wait / (time.Second / 2) {
		time.Sleep(time.Second / 2)
		if polled, pollErr := w.Poll(); polled != nil || pollErr != nil {
			cfg, err = polled, pollErr
		}
	}
	return cfg, err
}

func watch(t *testing.T, path string) (*Watcher, *Config) {
	t.Helper()
	w := NewWatcher(path, getenv)
	cfg, err := w.Load()
	if err != nil {
		t.Fatal(err)
	}
	return w, cfg
}

const (
	sectionConnection = "connection: {kind: duckdb, path: data.duckdb}\n"
	sectionDatasets   = `datasets:
  - name: orders
    table: orders
    columns:
      - id
      - city
      - name: email
        description: Where receipts go
        pii: true
      - name: note
        pii_when: id > 100
`
	sectionRoles = `roles:
  - &staff
    name: staff
    datasets: "*"
    hidden_columns:
      orders:
        - id
        - city
  - <<: *staff
    name: partner
    hidden_columns: {orders: [id, city, email]}
    row_filters:
      orders: city <> 'Lyon'
        AND id > 10
    run_sql: false
`
	sectionMasks = `roles:
  - {name: hr, datasets: "*", pii_clearance: true}
  - name: support
    includes: [hr]
    datasets:
      - orders
    visible_columns:
      orders: [id, city, note]
    masks:
      orders:
        city: blank
        id:
          bucket: 1000
`
)

var sectionKeys = "keys:\n  - name: a\n    role: staff\n    sha256: '" + digestOf("a") + `'
    attributes:
      barred:
        - Lyon
        - Porto
      tenant: 421
    expires: 2027-06-30
`

var (
	bareKey    = "keys:\n  - name: a\n    sha256: '" + digestOf("a") + "'\n"
	mergedKeys = "keys:\n  - &a {name: a, role: staff, sha256: '" + digestOf("a") + "', attributes: {n: 1}}\n" +
		"  - <<: *a\n    name: b\n    sha256: '" + digestOf("b") + "'\n    attributes: {n: 2}\n"
)

// widens reports whether cut lacks a protection of something that it shares with whole.
func widens(whole, cut *Config) bool {
	for _, role := range cut.Roles {
		if !reflect.DeepEqual(&role, whole.Role(role.Name)) {
			return true
		}
	}
	for i, column := range cut.Datasets[0].Columns {
		// A column whose name was cut short is for the warehouse to refuse.
		if old := whole.Datasets[0].Columns[i]; column.Name == old.Name && (column.PII != old.PII || column.PIIWhen != old.PIIWhen) {
			return true
		}
	}
	return len(cut.Keys) > 0 && !reflect.DeepEqual(cut.Keys, whole.Keys[:len(cut.Keys)]) || cut.AuditLog != whole.AuditLog
}

// loadUnsaved loads text as if it were the file at path, which is much faster than writing it.
func loadUnsaved(path, text string) (*Config, error) {
	l := newLoader(getenv, newPacking())
	l.texts[path] = []byte(text)
	return l.load(path)
}

func TestNoCutWidensAccess(t *testing.T) {
	for _, sections := range [][]string{
		{sectionConnection, sectionDatasets, sectionRoles, sectionKeys},
		{sectionConnection, sectionDatasets, sectionKeys, sectionRoles},
		{sectionConnection, "roles: [{name: staff, datasets: '*'}]\n", sectionDatasets},
		{sectionConnection, sectionDatasets, sectionRoles, "audit_log: audit.jsonl\n"},
		{sectionConnection, sectionDatasets, sectionRoles, "  - {name: staff_eu, datasets: []}\n", bareKey + "    role: staff_eu\n"},
		{sectionConnection, sectionDatasets, sectionRoles, mergedKeys},
		{sectionConnection, sectionDatasets, sectionMasks},
	} {
		synctest.Test(t, func(t *testing.T) {
			text, path, dangerous := strings.Join(sections, ""), filepath.Join(t.TempDir(), "c.yaml"), 0
			whole := load(t, write(t, path, text))
			for size := range len(text) {
				if testing.Short() && size%5 != 0 && text[size] != '\n' {
					continue
				}
				if cut, err := loadUnsaved(path, text[:size]); err != nil || !widens(whole, cut) {
					continue
				}
				dangerous++
				w, _ := watch(t, write(t, path, text))
				write(t, path, text[:size])
				if _, err := poll(w, 6*time.Second); err == nil || !strings.Contains(err.Error(), "half written") {
					t.Errorf("a file that ends in %q got %v", text[size-30:size], err)
				}
			}
			if dangerous == 0 {
				t.Error("no cut was both valid and wider")
			}
		})
	}
}

func TestAnEditAtTheEndApplies(t *testing.T) {
	whole := sectionConnection + sectionDatasets + sectionRoles
	upTo := func(end string) string { return strings.Split(whole, end)[0] }
	synctest.Test(t, func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "c.yaml")
		for _, edit := range [][2]string{
			{whole, upTo("  - <<")},
			{whole + sectionKeys, whole},
			{whole + bareKey + "    role: partner\n    attributes: {n: 1}\n", whole + bareKey + "    role: staff\n"},
			{whole + "description: Sales\n", whole},
			{whole + "limits: {max_rows: 1}\n", whole},
			{whole + "    pseudonym_scope: abc\n", whole + "    pseudonym_scope: ab\n"},
			{upTo("    row_filters"), upTo(", email]}") + "]}\n"},
			{whole, strings.Replace(whole, "        pii: true\n", "", 1)},
		} {
			w, _ := watch(t, write(t, path, edit[0]))
			write(t, path, edit[1])
			if cfg, err := poll(w, 3*time.Second); cfg == nil {
				t.Errorf("%s\ngot %v", edit[1], err)
			}
		}

		// A line that never came into force can be taken back.
		w, first := watch(t, write(t, path, whole))
		for _, text := range []string{whole + "audit_log: /no/such/folder/a\n", whole} {
			write(t, path, text)
			if cfg, err := poll(w, 3*time.Second); cfg == nil {
				t.Errorf("%s\ngot %v", text, err)
			}
			w.SetInForce(first)
		}

		unfiltered := upTo("    row_filters")
		for name, vouch := range map[string]func(*Watcher) (*Config, error){
			"SIGHUP": (*Watcher).Load,
			"a rename": func(w *Watcher) (*Config, error) {
				if err := os.Rename(write(t, path+".new", unfiltered), path); err != nil {
					t.Fatal(err)
				}
				return poll(w, 3*time.Second)
			},
		} {
			w, _ := watch(t, write(t, path, whole))
			write(t, path, unfiltered)
			if _, err := poll(w, time.Minute); err == nil || !strings.Contains(err.Error(), "row_filters at its end") {
				t.Errorf("before %s: got %v", name, err)
			}
			if cfg, err := vouch(w); cfg == nil || cfg.Role("partner").RowFilters != nil {
				t.Errorf("after %s: got %v, %v", name, cfg, err)
			}
		}

		w, _ = watch(t, write(t, path, upTo("    row_filters")))
		write(t, path, whole)
		second, _ := poll(w, 3*time.Second)
		w.SetInForce(second)
		write(t, path, upTo("0\n    run_sql"))
		if _, err := w.Load(); err == nil {
			t.Error("SIGHUP vouched for a file that stops in mid-line")
		}
	})
}

func TestABusyKeysFileHoldsUpNoPolicy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := write(t, filepath.Join(t.TempDir(), "c.yaml"), minimal+"keys_file: keys.yaml\n")
		keys := write(t, filepath.Join(filepath.Dir(path), "keys.yaml"), "[]\n")
		w, _ := watch(t, path)
		write(t, path, minimal+"keys_file: keys.yaml\nlimits: {max_rows: 1}\n")
		if !slices.ContainsFunc(strings.Fields("a b c d"), func(stamp string) bool {
			write(t, keys, "# "+stamp+"\n[]\n")
			cfg, _ := poll(w, 3*time.Second/2)
			return cfg != nil && cfg.Limits.MaxRows == 1
		}) {
			t.Error("the new limit never came into force")
		}
	})
}

// A file system may give the second new file the inode of the one that the first replaced.
func TestTwoRenamesBetweenPollsAreNoEditInPlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := write(t, filepath.Join(t.TempDir(), "c.yaml"), minimal+"keys_file: keys.yaml\n")
		entry := func(secret string) string {
			return "- name: a\n  sha256: '" + digestOf(secret) + "'\n  role: analyst\n"
		}
		keys := write(t, filepath.Join(filepath.Dir(path), "keys.yaml"), entry("old")+"  expires: 2099-01-01\n")
		w, _ := watch(t, path)
		renameOver(t, keys, "\n")
		renameOver(t, keys, entry("new"))
		if cfg, err := poll(w, 3*time.Second); cfg == nil {
			t.Errorf("got %v", err)
		}
	})
}

func TestKeysThatAreAddedWithoutPauseComeIntoForce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		path := write(t, filepath.Join(t.TempDir(), "c.yaml"), minimal+"keys_file: keys.yaml\n")
		keys := write(t, filepath.Join(filepath.Dir(path), "keys.yaml"), "\n")
		w, _ := watch(t, path)
		if !slices.ContainsFunc(strings.Fields("a b c d"), func(name string) bool {
			renameOver(t, keys, read(t, keys)+"- {name: "+name+", role: analyst, sha256: '"+digestOf(name)+"'}\n")
			cfg, _ := poll(w, time.Second)
			return cfg != nil
		}) {
			t.Error("no key came into force")
		}
	})
}

func renameOver(t *testing.T, path, text string) {
	t.Helper()
	if err := os.Rename(write(t, path+".new", text), path); err != nil {
		t.Fatal(err)
	}
}
