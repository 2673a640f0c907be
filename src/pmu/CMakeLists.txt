tine_folder(pmu USES tine_base m)
