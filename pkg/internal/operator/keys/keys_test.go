package keys

import (
	"context"
	"errors"
	"os"
	"reflect"
	"strings"
	"syscall"
	"testing"
	"time"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/auth"
)

// policy names variables that only the gateway has.
const policy = `connection: {kind: postgres, dsn_env: DSN}
server: {public_url: "${URL}"}
datasets: [{name: orders, table: orders, columns: [id, {name: email, pii: true}]}]
roles:
  - {name: staff, datasets: "*"}
  - {name: partner, datasets: "*", row_filters: {orders: "id = :tenant"}}
keys_file: keys.yaml
`

func entryOf(name, rest string) string {
	return "- name: " + name + "\n  sha256: '" + auth.Hash(name) + "' # the secret\n  role: staff\n" + rest
}

// folder is the working directory, with a configuration and its keys file.
type folder struct {
	Commands
	t              *testing.T
	stdout, stderr strings.Builder
}

func newFolder(t *testing.T, main, keys string) *folder {
	t.Chdir(t.TempDir())
	f := &folder{t: t}
	f.Commands = Commands{Config: "c.yaml", Getenv: func(string) string { return "" }, Stdout: &f.stdout, Stderr: &f.stderr}
	f.must(os.WriteFile("c.yaml", []byte(main), 0o640), os.WriteFile("keys.yaml", []byte(keys), 0o600))
	return f
}

func (f *folder) must(errs ...error) {
	f.t.Helper()
	if err := errors.Join(errs...); err != nil {
		f.t.Fatal(err)
	}
}

func (f *folder) text() string {
	text, err := os.ReadFile("keys.yaml")
	f.must(err)
	return string(text)
}

// printed takes the key from standard output.
func (f *folder) printed() string {
	defer f.stdout.Reset()
	return strings.TrimSuffix(f.stdout.String(), "\n")
}

func (f *folder) load() *config.Config {
	f.t.Helper()
	cfg, err := config.Load("c.yaml", func(string) string { return "https://a.example" })
	f.must(err)
	return cfg
}

// wantWorking checks which of the secrets a gateway would take, as in "yes no".
func (f *folder) wantWorking(want string, secrets ...string) {
	f.t.Helper()
	ring, err := auth.NewKeyring(f.load())
	f.must(err)
	var got []string
	for _, secret := range secrets {
		_, err := ring.Authenticate(secret, time.Now())
		got = append(got, map[bool]string{true: "yes", false: "no"}[err == nil])
	}
	if strings.Join(got, " ") != want {
		f.t.Errorf("got %v, want %s, with:\n%s", got, want, f.text())
	}
}

// wantRefusal also checks that the command left no trace.
func (f *folder) wantRefusal(want string, command func() error) {
	f.t.Helper()
	before := f.text()
	if err := command(); err == nil || !strings.Contains(err.Error(), want) {
		f.t.Errorf("got %v, want %q", err, want)
	}
	if files, _ := os.ReadDir("."); f.text() != before || f.stdout.Len() > 0 || len(files) != 2 {
		f.t.Errorf("after %q it printed %q, and left %v with:\n%s", want, &f.stdout, files, f.text())
	}
}

func TestAKeysWholeLife(t *testing.T) {
	before := "# Ours\n" + entryOf("a", "") + "\n# Theirs\n" + entryOf("b", "")
	f, ctx := newFolder(t, policy, before), t.Context()
	f.must(f.Add(ctx, Entry{Name: "c", Role: "staff"}))
	added := f.printed()
	f.must(f.Rotate(ctx, "a", time.Time{}))
	lost := f.printed()
	f.wantWorking("yes yes yes yes", "a", lost, "b", added)
	f.wantRefusal("already being rotated", func() error { return f.Rotate(ctx, "a", time.Time{}) })
	f.must(f.Cancel(ctx, "a"), f.Revoke(ctx, "c", false))
	if f.text() != before {
		t.Errorf("the edits were not undone:\n%s", f.text())
	}
	f.must(f.Rotate(ctx, "a", time.Time{}), f.Finish(ctx, "a"))
	next := f.printed()
	f.wantWorking("no no yes no", "a", lost, next, added)
	f.must(f.Revoke(ctx, "a", false), f.Revoke(ctx, "b", false))
	told := f.stderr.String()
	if f.text() != "# Ours\n\n# Theirs\n" || !strings.Contains(told, "the last key") || strings.Contains(told, "wmcp_") {
		t.Errorf("got %q, and was told:\n%s", f.text(), told)
	}
}

func TestNamesAndValuesStayText(t *testing.T) {
	texts := []string{"007", "no", "null", "~", "a: b", "${X}", "$${X}", "*a", "#", `"a' \n`, "- a", "{a}", "1e3", "AT&T <é日😀>", "2030-01-01"}
	for _, keys := range []string{"", "[]"} {
		f := newFolder(t, policy, keys)
		for i, text := range texts {
			want := map[string]config.Attribute{"null": {Values: []string{text}}, "list": {List: true, Values: []string{text, "", "a\tb\nc"}}}
			f.must(f.Add(t.Context(), Entry{Name: text, Role: "staff", Attributes: want}), f.Rotate(t.Context(), text, time.Time{}))
			if got := f.load().Keys[i]; got.Name != text || !reflect.DeepEqual(got.Attributes, want) || len(got.SHA256) != 2 {
				t.Errorf("%s became %v", text, got)
			}
		}
	}
}

func TestRotationAndExpiry(t *testing.T) {
	later, soon := time.Date(2099, 1, 1, 0, 0, 0, 0, time.UTC), day(time.Now().AddDate(0, 0, 3))
	f, ctx := newFolder(t, policy, entryOf("gone", "  expires: 2001-01-01\n")+entryOf("soon", "  expires: "+soon+"\n")), t.Context()
	f.wantRefusal("expired on 2001-01-01", func() error { return f.Rotate(ctx, "gone", time.Time{}) })
	f.must(f.Rotate(ctx, "gone", later))
	f.wantWorking("no yes", "gone", f.printed())
	f.must(f.Rotate(ctx, "soon", time.Time{}), f.Cancel(ctx, "soon"))
	if f.printed(); !strings.Contains(f.stderr.String(), "also expires on "+soon) {
		t.Errorf("it was told only:\n%s", &f.stderr)
	}
	f.must(f.Rotate(ctx, "soon", later))
	f.wantWorking("yes yes", "soon", f.printed())
	if got := f.load().Keys[1].Expires; !got.Equal(later) {
		t.Errorf("it expires on %v", got)
	}
}

func TestRefusals(t *testing.T) {
	main := strings.Replace(policy, `"*"}`, `"*", api_key_env: STAFF}`, 1) + "keys:\n" + entryOf("inline", "")
	keys := strings.Replace(entryOf("globex", ""), "- ", "- &base\n  ", 1) + entryOf("b", "  <<: *base\n")
	f, ctx := newFolder(t, main, keys), t.Context()
	add := func(name, role string) func() error {
		return func() error { return f.Add(ctx, Entry{Name: name, Role: role}) }
	}
	revoke := func(name string) func() error { return func() error { return f.Revoke(ctx, name, false) } }
	for want, command := range map[string]func() error{
		`already a key "globex"`:          add("globex", "staff"),
		"already declared at c.yaml:9":    add("inline", "staff"),
		`did you mean "staff"`:            add("new", "staf"),
		`lacks the attribute "tenant"`:    add("new", "partner"),
		"reserved for api_key_env":        add("env:new", "staff"),
		"invisible character":             add("new ", "staff"),
		"not UTF-8":                       add("n\xe9w", "staff"),
		`did you mean "globex"`:           revoke("Globex"),
		"is at c.yaml:9":                  revoke("inline"),
		"the value of a variable":         revoke("env:STAFF"),
		"keys.yaml:2:3: cannot edit this": func() error { return f.Rotate(ctx, "globex", time.Now().AddDate(1, 0, 0)) },
		"no rotation is under way":        func() error { return f.Finish(ctx, "b") },
	} {
		f.wantRefusal(want, command)
	}
	for want, files := range map[string][2]string{
		"has no keys_file":             {strings.Replace(policy, "keys_file", "name", 1), ""},
		"the variable KEYS is unset":   {strings.Replace(policy, "keys.yaml", "${KEYS}", 1), ""},
		"there is no folder no":        {strings.Replace(policy, "keys.yaml", "no/keys.yaml", 1), ""},
		"not a regular file":           {strings.Replace(policy, "keys.yaml", ".", 1), ""},
		"c.yaml:3:":                    {strings.Replace(policy, "table: orders", "sql: SELEC", 1), ""},
		"keys.yaml:1:1: a keys file m": {policy, "keys: []\n"},
		"keys.yaml:4:3: unknown key":   {policy, entryOf("a", "  ends: 2030-01-01\n")},
	} {
		f = newFolder(t, files[0], files[1])
		f.wantRefusal(want, add("new", "staff"))
	}
}

func TestRevokingFromAnInvalidConfiguration(t *testing.T) {
	f := newFolder(t, policy, entryOf("a", "")+entryOf("twice", "")+entryOf("twice", "  ends: 1\n"))
	f.wantRefusal("with --force", func() error { return f.Revoke(t.Context(), "a", false) })
	f.must(f.Revoke(t.Context(), "a", true), f.Revoke(t.Context(), "twice", false))
	if f.text() != "\n" || !strings.Contains(f.stderr.String(), "the configuration is invalid") {
		t.Errorf("got %q, and was told:\n%s", f.text(), &f.stderr)
	}
}

func TestRevokingAKeyThatOthersCopy(t *testing.T) {
	f := newFolder(t, policy, strings.Replace(entryOf("a", "  limits: {max_rows: 7}\n"), "- ", "- &a\n  ", 1)+entryOf("b", "  <<: *a\n"))
	f.must(f.Revoke(t.Context(), "a", false))
	if keys := f.load().Keys; len(keys) != 1 || keys[0].Limits.MaxRows != 7 || strings.Contains(f.text(), auth.Hash("a")) {
		t.Errorf("got:\n%s", f.text())
	}
}

func TestAKeyThatCannotBePrintedIsNotAdded(t *testing.T) {
	f := newFolder(t, policy, entryOf("a", ""))
	for want, path := range map[string]string{"cannot print the new key": "c.yaml", "leave out the >>": "keys.yaml"} {
		readOnly, err := os.Open(path)
		f.must(err)
		f.Stdout = readOnly
		f.wantRefusal(want, func() error { return f.Add(t.Context(), Entry{Name: "new", Role: "staff"}) })
		f.must(readOnly.Close())
	}
}

func TestOtherWritersAreRespected(t *testing.T) {
	f := newFolder(t, policy, entryOf("a", ""))
	held, err := lock(t.Context(), "keys.yaml", nil)
	f.must(err)
	defer held.Close()
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	f.wantRefusal("deadline", func() error { return f.Revoke(ctx, "a", false) })

	f.must(os.WriteFile("keys.yaml", []byte(entryOf("saved in an editor", "")), 0o600))
	f.wantRefusal("changed it meanwhile", func() error { defer held.Close(); return held.draft(nil, "c.yaml") })
}

func TestTheFileKeepsItsLinkModeAndOwner(t *testing.T) {
	f := newFolder(t, policy, "")
	f.must(os.Remove("keys.yaml"), f.Add(t.Context(), Entry{Name: "first", Role: "staff"}))
	first, err := os.Stat("keys.yaml")
	if main, _ := os.Stat("c.yaml"); err != nil || first.Mode() != main.Mode() {
		t.Fatalf("a new file is not as readable as the configuration: %v, %v", first, err)
	}
	owner := os.Getuid()
	if owner == 0 {
		owner = 65532
	}
	f.must(os.Mkdir("real", 0o700), os.Rename("keys.yaml", "real/k"), os.Symlink("real/k", "keys.yaml"),
		os.Chown("real/k", owner, -1), os.Chmod("real/k", 0o464), os.WriteFile("real/.k.warehouse-mcp-new", []byte("left by a kill"), 0o600))
	f.must(f.Add(t.Context(), Entry{Name: "second", Role: "staff"}))
	info, err := os.Stat("real/k")
	target, linkErr := os.Readlink("keys.yaml")
	files, _ := os.ReadDir("real")
	f.must(err, linkErr)
	if got := info.Sys().(*syscall.Stat_t).Uid; info.Mode() != 0o464 || int(got) != owner || target != "real/k" || len(files) != 1 {
		t.Errorf("got the mode %v, the owner %d, a link to %s, and %v", info.Mode(), got, target, files)
	}
	f.wantWorking("yes yes", strings.Fields(f.printed())...)
}

func TestList(t *testing.T) {
	soon := day(time.Now().AddDate(0, 0, 3))
	main := strings.Replace(policy, `"*"}`, `"*", api_key_env: STAFF}`, 1) + "keys:\n" + entryOf("a", "  expires: 2001-01-01\n")
	f := newFolder(t, main, entryOf("b", "  expires: "+soon+"\n")+entryOf("c", ""))
	f.must(f.Rotate(t.Context(), "c", time.Time{}))
	table, err := f.List()
	f.must(err)
	want := `[["a","staff","2001-01-01","expired","ca978112",false,"c.yaml"],` +
		`["b","staff","` + soon + `","expires soon","3e23e816",false,"keys.yaml"],` +
		`["c","staff",null,"active","2e7d2c03 ` + auth.Hash(f.printed())[:8] + `",true,"keys.yaml"],` +
		`["env:STAFF","staff",null,"unset here",null,false,"c.yaml"]]`
	if string(table.Rows) != want {
		t.Errorf("got  %s\nwant %s", table.Rows, want)
	}
}
