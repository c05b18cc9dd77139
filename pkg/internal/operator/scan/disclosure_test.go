package scan

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestGivenAway(t *testing.T) {
	for _, c := range []struct {
		secrets, texts string
		want           []int
	}{
		{"José Núñez|Bo Li|Cy", "User:JOSE_NUNEZ/Drafts|x|y", []int{0}},
		{"ann.lee99@example.com|b@example.com|c@example.com", "/u/ann-lee99|x|y", []int{0}},
		{"山田太郎|x|y", "山田太郎さんの会話|a|b", []int{0}},
		{"Ann|Bob|Eve", "by ann|by bob|by eve", []int{0, 1, 2}},
		{"Ann|Bob|Eve", "Hannah|Bobbin|Steven", nil},
		{"Mark|Bob|Eve", "on your mark|x|y", nil},
		{"||", "||", nil},
		{"Annabelle|Roberto X|Evangeline", strings.Repeat("Annabelle, Roberto X, Evangeline|", 3), nil},
	} {
		secrets := secretsOf(strings.Split(c.secrets, "|"))
		if got := disclosedRows(secrets, phrasesOf(strings.Split(c.texts, "|")[:len(secrets)])); !slices.Equal(got, c.want) {
			t.Errorf("%s in %s: got %v", c.secrets, c.texts, got)
		}
	}
}

func TestChanceIsNoFinding(t *testing.T) {
	var codes, amounts []string
	for i := range 5000 {
		codes, amounts = append(codes, fmt.Sprint(100+i*i%401)), append(amounts, fmt.Sprint(100+i*7919%397))
	}
	secrets, texts := secretsOf(codes), phrasesOf(amounts)
	accidents := 0
	for i := range texts {
		if secrets[i].in(texts[i]) != "" {
			accidents++
		}
	}
	if rows := disclosedRows(secrets, texts); rows != nil || accidents < minShortFinds {
		t.Errorf("%d rows reported, of %d accidents", len(rows), accidents)
	}
}
