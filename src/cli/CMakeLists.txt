tine_folder(cli USES tine_session)
