"""The gRPC server and client. They translate, and leave all work to plain functions."""
