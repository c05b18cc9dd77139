package policy

import (
	"strings"
	"testing"

	"warehouse-mcp/pkg/config"
	postgresdialect "warehouse-mcp/pkg/internal/engine/postgres/dialect"
)

func TestEachRoleHasOneProtectionForEachColumn(t *testing.T) {
	p := must(newPolicy(t, `
datasets:
  - name: people
    table: people
    columns:
      - id
      - {name: email, pii: true}
      - {name: note, free_text: true}
      - {name: nickname, pii_when: id > 5}
      - {name: diary, pii_when: id > 5, free_text: true}
      - {name: tenant, conditions_only: true}
      - {name: domain, sql: "split_part(email, '@', 2)", pii: false}
      - {name: of_tenant, sql: upper(tenant)}
roles:
  - {name: plain, datasets: "*"}
  - {name: cleared, datasets: "*", pii_clearance: true}
  - {name: narrow, datasets: "*", pii_clearance: true, hidden_columns: {people: [email]}}`))
	for _, c := range []struct {
		role, column string
		mask         Mask
		conditional  bool
	}{
		{"plain", "id", Clear, false},
		{"plain", "email", Pseudonym, false},
		{"plain", "note", Redacted, false},
		{"plain", "nickname", Clear, true},
		{"plain", "diary", Redacted, true},
		{"plain", "tenant", Hidden, false},
		{"plain", "domain", Clear, false},
		{"plain", "of_tenant", Clear, false},
		{"plain", "no_such_column", Hidden, false},
		{"cleared", "email", Clear, false},
		{"cleared", "diary", Clear, false},
		{"cleared", "tenant", Hidden, false},
		{"narrow", "email", Hidden, false},
		{"narrow", "domain", Hidden, false},
	} {
		grant := p.Access(p.config.Role(c.role)).Dataset("people")
		got := grant.Protection(c.column)
		if got.Mask != c.mask || got.IsConditional() != c.conditional || (grant.Column(c.column) == nil) != (c.mask == Hidden) {
			t.Errorf("%s sees %s as %+v", c.role, c.column, got)
		}
	}
}

func TestAMaskWithoutARuleShowsNothing(t *testing.T) {
	for mask, want := range map[Mask]bool{Hidden: false, Clear: true, Pseudonym: true, Redacted: true, 200: false} {
		if mask.isShown() != want {
			t.Errorf("mask %d is shown: %v", mask, !want)
		}
	}
}

func TestAComputedColumnIsHiddenFromARoleWhoseMaskItWouldUndo(t *testing.T) {
	p, err := newPolicy(t, `
datasets: [{name: people, table: people, columns: [{name: email, pii: true}, {name: lowered, sql: lower(email)}]}]
roles: [{name: plain, datasets: "*"}, {name: cleared, datasets: "*", pii_clearance: true}]`)
	if err == nil {
		t.Error("the operator is not told")
	}
	for role, want := range map[string]Mask{"plain": Hidden, "cleared": Clear} {
		if got := p.Access(p.config.Role(role)).Dataset("people").Protection("lowered").Mask; got != want {
			t.Errorf("%s has mask %d, want %d", role, got, want)
		}
	}
}

func TestAReferenceNeedsBothSidesRawOrBothPseudonyms(t *testing.T) {
	protections := map[string]Protection{
		"hidden": {}, "raw": {Mask: Clear}, "pseudonym": {Mask: Pseudonym}, "redacted": {Mask: Redacted},
		"conditional": {Mask: Clear, PseudonymWhen: config.Source{Text: "minor"}},
	}
	for left, a := range protections {
		for right, b := range protections {
			if want := left == right && (left == "raw" || left == "pseudonym"); a.joinsWith(b) != want {
				t.Errorf("%s joins with %s: %v", left, right, !want)
			}
		}
	}
}

func TestWhatAComputedColumnStatesDoesNotCoverARolesOwnMask(t *testing.T) {
	stated, pseudonym, redacted := Protection{Mask: Clear, Stated: true}, Protection{Mask: Pseudonym}, Protection{Mask: Redacted, ByRole: true}
	if !stated.covers(pseudonym) || stated.covers(redacted) || stated.covers(Protection{}) {
		t.Error("pii: false must cover an input's default protection, and no other")
	}
}

func TestAMaskHoldsInTheRowsThatGetNoPseudonym(t *testing.T) {
	b := &binding{dialect: postgresdialect.Dialect{}, textType: plainText}
	stars := output{sql: fixed("'***'"), t: plainText}
	o := b.pseudonymInSomeRows(stars, field{sql: "phone"}, &predicate{write: fixed("minor")})
	_, branches, _ := strings.Cut(o.sql(NewParameters(b.dialect, nil, 0)), " THEN ")
	if otherwise, _, _ := strings.Cut(branches, " ELSE "); !strings.Contains(otherwise, "***") || strings.Contains(otherwise, "phone") {
		t.Errorf("the other rows get %s", otherwise)
	}
}
