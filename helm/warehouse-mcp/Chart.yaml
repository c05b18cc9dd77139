apiVersion: v2
name: warehouse-mcp
description: A gateway that lets AI agents query a warehouse under a role's policy
type: application
version: 0.1.0
