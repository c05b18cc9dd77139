package keys

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/operator/check"
	"warehouse-mcp/pkg/internal/operator/render"
	"warehouse-mcp/pkg/internal/suggest"
	"warehouse-mcp/pkg/internal/yamldoc"
)

// edit is one command's change to the keys file, before it is written.
type edit struct {
	*yamldoc.Editor
	source *config.KeysFile
	file   *lockedFile
	// secret is the new key, if there is one.
	secret string
	// notes are told once the change is made.
	notes []string
}

// edit writes what change does. A new key is printed before it comes into force, so
// that whenever the process dies, the file has no key that nobody was shown.
func (c Commands) edit(ctx context.Context, change func(*edit) error) error {
	source, err := config.FindKeysFile(c.Config, c.Getenv)
	if err != nil {
		return err
	}
	if source.Path == "" {
		return fmt.Errorf("%s has no keys_file, and these commands edit nothing else; add the line `keys_file: keys.yaml`, "+
			"and move there the entries under `keys` that they should manage", c.Config)
	}
	cannotEdit := func(err error) error { return fmt.Errorf("cannot edit %s: %w", source.Path, err) }
	file, err := lock(ctx, source.Path, func() { c.tell("Waiting for another command that has locked the folder of " + source.Path + ".") })
	if err != nil {
		return cannotEdit(err)
	}
	defer file.Close()
	if writesTo(c.Stdout, file.info) {
		return fmt.Errorf("standard output is %s, which must never hold a key; leave out the >>, since the command edits the file", source.Path)
	}
	reader := source.Reader()
	e := &edit{Editor: reader.Edit(source.Path, file.text, "a keys file"), source: source, file: file}
	if e.Editor == nil {
		_, err := source.Load(file.text) // it words the mistakes
		return errors.Join(err, cannotEdit(errors.New("it is not a list in valid YAML; mend it, or delete the entry, by hand")))
	}
	if err := change(e); err != nil {
		return err
	}
	if err := cmp.Or(file.draft(e.Text(), source.NamedIn), context.Cause(ctx)); err != nil {
		return cannotEdit(err)
	}
	if e.secret != "" {
		if _, err := fmt.Fprintln(c.Stdout, e.secret); err != nil {
			return fmt.Errorf("cannot print the new key, so %s is unchanged: %w", source.Path, err)
		}
	}
	if err := file.commit(); err != nil {
		if e.secret != "" {
			c.tell("The key that was just printed is void.")
		}
		return cannotEdit(err)
	}
	if err := file.folder.Sync(); err != nil {
		e.note("warning: the change is made, but may not survive a power cut: %v", err)
	}
	file.Close() // a stalled standard error holds up no other command
	c.tell(e.notes...)
	return nil
}

func writesTo(out io.Writer, target os.FileInfo) bool {
	file, ok := out.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && os.SameFile(info, target)
}

func (c Commands) tell(lines ...string) {
	for _, line := range lines {
		fmt.Fprintln(c.Stderr, render.Printable(line))
	}
}

func (e *edit) note(format string, args ...any) {
	e.notes = append(e.notes, fmt.Sprintf(format, args...))
}

// validate finds the mistakes that `check --offline` would after the edit.
func (e *edit) validate() (*config.Review, error) {
	review, err := e.source.Load(e.Text())
	if err == nil {
		err = check.New(review.Config).Err()
	}
	if err == nil {
		return review, nil
	}
	// The lines of the edited text are not those of the file, so a mistake that it already has is told as it stands.
	if _, before := e.source.Load(e.file.text); before != nil {
		err = before
	} else if problems, ok := errors.AsType[config.Problems](err); ok {
		lines := make([]string, len(problems))
		for i, problem := range problems {
			if lines[i] = problem.Message; problem.At.File != e.source.Path {
				lines[i] = config.Problems{problem}.Error()
			}
		}
		err = errors.New(strings.Join(lines, "\n"))
	}
	return nil, fmt.Errorf("%w\n%s is unchanged, since the configuration would not be valid", err, e.source.Path)
}

// listed is an entry of the keys file.
type listed struct {
	index int
	*yamldoc.Node
}

// text returns a value with its variables expanded, or nothing if it is absent or wrong.
func (e *edit) text(n *yamldoc.Node) string {
	text, _ := e.source.Reader().Text(n, "")
	return text
}

// lookUp returns the last entry of that name.
func (e *edit) lookUp(name string) (entry listed, found bool) {
	for i, item := range e.Items() {
		if e.text(item.Value("name")) == name {
			entry, found = listed{i, item}, true
		}
	}
	return entry, found
}

// find is lookUp with the reason for a miss.
func (e *edit) find(name string) (listed, error) {
	if entry, found := e.lookUp(name); found {
		return entry, nil
	}
	review, err := e.source.Load(e.file.text)
	if err != nil {
		return listed{}, fmt.Errorf("%w\n%s has no key %q", err, e.source.Path, name)
	}
	for _, role := range review.Roles {
		if role.APIKeyEnv != "" && name == role.EnvironmentKeyName() {
			return listed{}, fmt.Errorf("the key %q is the value of a variable; change that and restart, or delete api_key_env from the role at %s",
				name, role.At)
		}
	}
	var names []string
	for _, key := range review.Keys {
		if names = append(names, key.Name); key.Name == name {
			return listed{}, fmt.Errorf("the key %q is at %s, and these commands edit only the keys_file; edit it there, or move it to %s",
				name, key.At, e.source.Path)
		}
	}
	return listed{}, fmt.Errorf("%s has no key %q%s", e.source.Path, name, suggest.Hint(name, names))
}

// refusal words an error of the Editor.
func (entry listed) refusal(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: cannot edit this entry, since %w; edit it by hand", config.Position(entry.At), err)
}
