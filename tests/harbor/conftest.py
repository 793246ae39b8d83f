import os

# Before Harbor is imported: it would report on each job, and fetch a list of prices.
os.environ |= {"HARBOR_TELEMETRY": "off", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
