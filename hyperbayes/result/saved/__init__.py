"""The saved format. Every later version must open whatever an earlier one wrote."""
