package auth

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"warehouse-mcp/pkg/config"
)

const policy = `connection: {kind: duckdb, path: data.duckdb}
datasets: [{name: orders, table: orders, columns: [id]}]
roles:
- {name: staff, datasets: "*", api_key_env: SECRET}
- {name: guest, datasets: []}
`

func entry(name string) string {
	return "- {name: " + name + ", sha256: '" + Hash(name) + "', role: staff, attributes: {cities: [Lyon, Porto]}}\n"
}

var (
	mainFile = policy + "keys_file: keys.yaml\nkeys:\n" + entry("a") + entry("b")
	keysFile = entry("c") + entry("d")
)

// revocation serves the keys a and b from the main file, c and d from the keys file, and e from a variable.
type revocation struct {
	*testing.T
	*Revoker
	dir     string
	watcher *config.Watcher
}

func withRevocation(t *testing.T, test func(revocation)) {
	synctest.Test(t, func(t *testing.T) {
		r := revocation{T: t, dir: t.TempDir()}
		r.put("main.yaml", mainFile)
		r.put("keys.yaml", keysFile)
		r.watcher = config.NewWatcher(filepath.Join(r.dir, "main.yaml"), func(name string) string {
			return map[string]string{"SECRET": "e", "DIGEST": Hash("b")}[name]
		})
		cfg, ring := r.load()
		r.Revoker = NewRevoker(r.watcher.KeyReader(), cfg, ring)
		test(r)
	})
}

func (r revocation) put(name, text string) {
	if err := os.WriteFile(filepath.Join(r.dir, name), []byte(text), 0o600); err != nil {
		r.Fatal(err)
	}
}

func (r revocation) load() (*config.Config, *Keyring) {
	cfg, err := r.watcher.Load()
	if err != nil {
		r.Fatal(err)
	}
	ring, err := NewKeyring(cfg)
	if err != nil {
		r.Fatal(err)
	}
	return cfg, ring
}

// after checks the files for so many seconds, and then which keys work.
func (r revocation) after(seconds float64, want string) {
	r.Helper()
	for range int(2 * seconds) {
		time.Sleep(time.Second / 2)
		r.Check()
	}
	got := ""
	for _, key := range strings.Split("abcde", "") {
		if _, err := r.ring.Authenticate(key, time.Now()); err == nil {
			got += key
		}
	}
	if got != want {
		r.Errorf("the keys %q work, want %q", got, want)
	}
}

func without(text, key string) string { return strings.Replace(text, entry(key), "", 1) }

func TestRemovalWhateverElseIsWrong(t *testing.T) {
	for name, spoil := range map[string]func(string) string{
		"nothing":               strings.Clone,
		"an unknown key":        strings.NewReplacer("datasets: [{", "dataset: [{").Replace,
		"a misspelled keys":     strings.NewReplacer("keys:", "kyes:").Replace,
		"a misspelled file key": strings.NewReplacer("keys_file:", "keys_fiel:").Replace,
		"a lost keys file":      strings.NewReplacer("keys.yaml", "lost.yaml").Replace,
		"an unset variable":     strings.NewReplacer("keys.yaml", "${UNSET}").Replace,
		"a lost base":           strings.NewReplacer("connection:", "extends: lost.yaml\nconnection:").Replace,
		"broken YAML":           strings.NewReplacer("[id]", "[id").Replace,
		"broken YAML and CRLF":  strings.NewReplacer("[id]", "[id", "\n", "\r\n").Replace,
		"broken entries":        strings.NewReplacer("Porto]}}", "Porto]}").Replace,
		"a digest by variable":  strings.NewReplacer("Porto]}}", "Porto]}", Hash("b"), "${DIGEST}").Replace,
		"a misspelled sha256":   strings.NewReplacer("sha256", "sha265").Replace,
		"an unknown role":       strings.NewReplacer("role: staff", "role: staf").Replace,
		"a misspelled variable": strings.NewReplacer("api_key_env", "api_key_evn").Replace,
		"a second keys":         strings.NewReplacer("keys:\n", "keys: []\nkeys:\n").Replace,
		"a copied digest": func(text string) string {
			return text + "- {name: copy, sha256: '" + Hash("d") + "', role: guest}\n"
		},
	} {
		t.Run(name, func(t *testing.T) {
			withRevocation(t, func(r revocation) {
				r.put("main.yaml", spoil(mainFile))
				r.put("keys.yaml", spoil(keysFile))
				r.after(10, "abcde")
				r.put("keys.yaml", spoil("# "+keysFile))
				r.after(3.5, "abde")
				r.put("main.yaml", spoil(without(mainFile, "a")))
				r.after(3.5, "bde")
				if _, err := r.ring.AuthenticateName("a", time.Now()); err == nil {
					r.Error("a still works by its name")
				}
			})
		})
	}
}

func TestWhatElseStopsAKey(t *testing.T) {
	broken := strings.Replace(mainFile, "[id]", "[id", 1)
	editA := func(old, text string) string {
		return strings.Replace(broken, entry("a"), strings.Replace(entry("a"), old, text, 1), 1)
	}
	for text, want := range map[string]string{
		editA("staff", "guest"):                           "bcde",
		editA("Lyon, ", ""):                               "bcde",
		editA("Lyon, ", "Lyon, Faro, "):                   "bcde",
		editA("Lyon, Porto", "Porto, Lyon"):               "abcde",
		editA("name: a", "name: renamed"):                 "abcde",
		editA("role", "expires: 2000-01-01, role"):        "bcde",
		editA("role", "expires: 2000-01-02, role"):        "abcde",
		editA(Hash("a"), Hash("rotated")):                 "bcde",
		strings.Split(broken, "keys:")[0]:                 "cde",
		strings.Replace(broken, "SECRET", "ANOTHER", 1):   "abcd",
		strings.Replace(mainFile, "SECRET", "not one", 1): "abcd",
		strings.Replace(mainFile, "keys_file", "#", 1):    "abe",
		"roles: [\n": "abcde", "prose\n": "abcde", "a: b\n": "abcde", "": "abcde",
	} {
		withRevocation(t, func(r revocation) {
			r.put("main.yaml", text)
			r.after(10, want)
			if r.Failed() {
				r.Log(text)
			}
		})
	}
}

func TestTheLastDigestOfAFile(t *testing.T) {
	for text, want := range map[string]string{
		"- {name: d, role: staff}\n":                             "abe",
		"- {name: d, sha256: revoked, role: staff}\n":            "abe",
		"# - name: d\n#  sha256: " + Hash("d") + "\n  role: x\n": "abe",
		"- {name: ${, sha256: " + Hash("d") + "\n":               "abde",
		"- {name: ${UNSET}, sha256: " + Hash("d") + "\n":         "abde",
		"- prose\n": "abcde",
	} {
		withRevocation(t, func(r revocation) {
			r.put("keys.yaml", text)
			r.after(3.5, want)
			if _, err := r.ring.AuthenticateName("d", time.Now()); (err == nil) != strings.Contains(want, "d") {
				r.Errorf("%q: by its name, d gets %v", text, err)
			}
		})
	}
}

func TestAChangeToARoleStopsNoKey(t *testing.T) {
	for edit, want := range map[*strings.Replacer]string{
		strings.NewReplacer("staff", "crew"):                    "abcde",
		strings.NewReplacer("Porto]}", "Porto], region: west}"): "abcde",
		// The old role is still there, so these keys were moved.
		strings.NewReplacer("role: staff", "role: crew", "name: guest", "name: crew"): "e",
		strings.NewReplacer("cities", "towns"):                                        "e",
	} {
		withRevocation(t, func(r revocation) {
			r.put("main.yaml", edit.Replace(mainFile)+"typo: 1\n")
			r.put("keys.yaml", edit.Replace(keysFile))
			r.after(10, want)
		})
	}
}

func TestAnEarlierExpiryIsKept(t *testing.T) {
	withRevocation(t, func(r revocation) {
		r.put("keys.yaml", strings.Replace(keysFile, "role", "expires: 2000-01-02, role", 1)+"- nonsense\n")
		r.after(4, "abcde")
		r.put("keys.yaml", keysFile+"- nonsense\n")
		time.Sleep(24 * time.Hour)
		r.after(3, "abde")
	})
}

func TestAFileThatKeepsChanging(t *testing.T) {
	withRevocation(t, func(r revocation) {
		for i, want := range []string{"abcde", "abcde", "abde"} {
			r.put("keys.yaml", fmt.Sprintln("#", i)+entry("d"))
			r.after(1.5, want)
		}
	})
}

func TestAHalfWrittenFileStopsNoKey(t *testing.T) {
	step := 1
	if testing.Short() {
		step = 13
	}
	for size := 0; size < len(keysFile); size += step {
		withRevocation(t, func(r revocation) {
			r.put("main.yaml", mainFile+"typo: 1\n")
			r.put("keys.yaml", keysFile[:size])
			r.after(2, "abcde")
			r.put("keys.yaml", keysFile)
			r.after(10, "abcde")
		})
	}
}

func TestOnlyAValidConfigurationBringsAKeyBack(t *testing.T) {
	withRevocation(t, func(r revocation) {
		r.put("main.yaml", mainFile+"name: slow\n")
		older, olderRing := r.load()
		r.put("keys.yaml", entry("d"))
		r.after(1, "abcde")
		r.put("keys.yaml", "{{{\n")
		r.after(2.5, "abde")
		r.Follow(older, olderRing)
		r.after(0, "abde")
		r.put("keys.yaml", keysFile+"- nonsense\n")
		r.after(10, "abde")

		r.put("keys.yaml", keysFile+"# mended\n")
		r.Follow(r.load())
		r.after(0, "abcde")

		// Files that return to those in force need no reload.
		r.put("keys.yaml", entry("d"))
		r.CheckAfterRefusal()
		r.after(0, "abde")
		r.put("keys.yaml", keysFile+"# mended\n")
		r.after(0.5, "abcde")
	})
}

func TestAValidChangeInterruptsNoKey(t *testing.T) {
	withRevocation(t, func(r revocation) {
		r.put("keys.yaml", strings.Replace(keysFile, "staff", "guest", 1))
		r.after(2.5, "abcde")
		r.Follow(r.load())
		r.after(10, "abcde")
	})
}
