tine_folder(profile USES tine_binary)
