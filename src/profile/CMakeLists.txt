tine_folder(profile USES tine_binary tine_pmu)
