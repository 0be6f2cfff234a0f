# Features that cortex does not have. docs/mcp.md gives the reasons.
client:
  - auth/basic-cimd
  - auth/client-credentials-jwt
  - auth/client-credentials-basic
  - auth/cross-app-access-complete-flow
