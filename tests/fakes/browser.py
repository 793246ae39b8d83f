"""A browser whose user agrees to everything: it fetches a page, and follows its redirects."""

import shlex
import sys
import urllib.request

COMMAND = f"{shlex.join([sys.executable, '-I', '-S', __file__])} %s"
"""For the variable BROWSER."""

if __name__ == "__main__":
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(sys.argv[1]).close()
