package gateway

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"regexp"
	"strings"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/policy"
)

var saltForm = regexp.MustCompile(`^[A-Za-z0-9]{16,128}$`)

// salt returns the secret behind the pseudonyms.
func (g *Gateway) salt(cfg *config.Config) (string, error) {
	// A secret that was read from a file often ends in a newline.
	salt := strings.TrimSpace(g.options.Getenv(policy.SaltVariable))
	switch {
	case saltForm.MatchString(salt):
		return salt, nil
	case salt != "":
		return "", fmt.Errorf("%s must be 16 to 128 letters or digits; `openssl rand -hex 32` makes one", policy.SaltVariable)
	case !policy.NeedsPseudonyms(cfg):
	case g.options.HTTP && cfg.Demo == "":
		return "", fmt.Errorf("serving personal columns over HTTP needs %s, so that replicas and restarts agree on pseudonyms; "+
			"`openssl rand -hex 32` makes one", policy.SaltVariable)
	case g.randomSalt == "":
		g.log.Info(policy.SaltVariable + " is not set; using a random salt, so pseudonyms will differ at the next start")
	}
	// A reload must not change the pseudonyms.
	g.randomSalt = cmp.Or(g.randomSalt, rand.Text())
	return g.randomSalt, nil
}
