tine_folder(analysis USES tine_profile tine_collect)
