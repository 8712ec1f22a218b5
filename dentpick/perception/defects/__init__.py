"""From a part's points and its nominal surface to its defects and its verdict."""
