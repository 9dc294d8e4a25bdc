"""The bundled adapters: one module for each XML format."""
