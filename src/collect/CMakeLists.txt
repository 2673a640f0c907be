tine_folder(collect USES tine_unwind)
