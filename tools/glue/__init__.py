"""The generator behind tools/gen_api.py."""
