"""The gateways: Earmark holds the secret of a paid service, and an agent reaches it through here."""
