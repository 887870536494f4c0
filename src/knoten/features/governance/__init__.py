"""Who may record what: grants, policies, signed verdicts and the audit."""
