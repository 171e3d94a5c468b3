load_from:
  - python_module:
      module_name: eval_assets.definitions
      working_directory: datasets/support
      location_name: support
