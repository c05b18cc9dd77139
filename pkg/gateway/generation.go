package gateway

import (
	"net/http"

	"warehouse-mcp/pkg/config"
	"warehouse-mcp/pkg/internal/auth"
	"warehouse-mcp/pkg/internal/query"
	"warehouse-mcp/pkg/internal/tools"
)

// generation is all that belongs to one configuration. A call takes it from
// Gateway.current once, and so sees one policy from start to end.
type generation struct {
	config  *config.Config
	keyring *auth.Keyring
	service *query.Service
	tools   *tools.Server
	router  http.Handler
}
