# The checks of revision 2025-11-25 that do not apply to the gateway, as scenario:check.
server:
  # They call tools that only the suite's fixture server has.
  - elicitation-sep1034-defaults:elicitation-sep1034-general
  - elicitation-sep1330-enums:elicitation-sep1330-general
  - tools-call-audio:tools-call-audio
  - tools-call-elicitation:tools-call-elicitation
  - tools-call-embedded-resource:tools-call-embedded-resource
  - tools-call-error:tools-call-error
  - tools-call-image:tools-call-image
  - tools-call-mixed-content:tools-call-mixed-content
  - tools-call-sampling:tools-call-sampling
  - tools-call-simple-text:tools-call-simple-text
  - tools-call-with-logging:tools-call-with-logging
  - tools-call-with-progress:tools-call-with-progress
  # They read prompts and resources that only the fixture server has.
  - prompts-get-embedded-resource:prompts-get-embedded-resource
  - prompts-get-simple:prompts-get-simple
  - prompts-get-with-args:prompts-get-with-args
  - prompts-get-with-image:prompts-get-with-image
  - resources-read-binary:resources-read-binary
  - resources-read-text:resources-read-text
  - resources-subscribe:resources-subscribe
  - resources-templates-read:resources-templates-read
  - resources-unsubscribe:resources-unsubscribe
  # A warning: it needs a session, and the gateway is stateless.
  - server-sse-multiple-streams:server-sse-multiple-streams-session
