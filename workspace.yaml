# For `dagster dev` in this checkout. It serves the project in $DATA_PLATFORM_PROJECT, or else the one in ./demo.
load_from:
  - python_module:
      module_name: data_platform_assets.definitions
      location_name: data_platform
