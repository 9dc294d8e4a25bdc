"""The gRPC service. Every server here listens on a free port of 127.0.0.1."""
