tine_folder(remote USES tine_session LINUX linux WINDOWS windows)
