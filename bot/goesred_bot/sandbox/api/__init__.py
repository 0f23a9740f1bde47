"""What every endpoint shares: the request type, errors, authentication, rate limits and fault injection."""
