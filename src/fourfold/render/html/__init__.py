"""A result as one page that needs nothing else: no font, script or picture is fetched."""
